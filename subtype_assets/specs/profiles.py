"""PLACEHOLDER."""

from subtype_assets.specs.base import Spec


class Profiles(Spec): ...
