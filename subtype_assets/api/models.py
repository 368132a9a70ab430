"""PLACEHOLDER."""

from subtype_assets.api.base import Verbs


class Models(Verbs): ...
