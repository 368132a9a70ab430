"""PLACEHOLDER."""

from subtype_assets.specs.base import Spec


class Trial(Spec): ...


class Questionnaire(Spec):
    complete_cases: bool = False
