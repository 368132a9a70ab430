"""PLACEHOLDER."""

from subtype_assets.api.base import Verbs


class Intake(Verbs): ...
