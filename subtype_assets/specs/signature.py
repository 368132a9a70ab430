"""PLACEHOLDER."""

from subtype_assets.specs.base import Spec


class Signature(Spec): ...


class Immune(Spec): ...


class Drugs(Spec): ...
