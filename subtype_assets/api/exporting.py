"""PLACEHOLDER."""

from subtype_assets.api.base import Verbs


class Exporting(Verbs): ...
