"""PLACEHOLDER."""

from subtype_assets.specs.base import Spec


class Classifier(Spec): ...
