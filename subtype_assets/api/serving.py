"""PLACEHOLDER."""

from subtype_assets.api.base import Verbs


class Serving(Verbs): ...
