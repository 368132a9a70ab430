"""Naming the features that a study drops."""

from typing import Any

from subtype_assets.store.tables import TEXT, Table

DROPPED_FEATURES = Table(
    "dropped_features",
    "A feature that the study could not use, and why.",
    {"view": TEXT, "feature": TEXT, "reason": TEXT},
    is_content=False,
)

_FEW_FEATURES, _MOST_NAMED = 200, 8


def dropped(view: str, names: dict[str, Any], offered: int) -> tuple[list[dict], dict[str, Any]]:
    """Rows from the names dropped for each reason, and a warning unless the loss is routine."""
    rows = [{"view": view, "feature": n, "reason": why} for why in names for n in names[why]]
    warnings = [
        f'The view "{view}" loses {len(lost):,} of {offered:,} features as {why}: '
        f"{', '.join(list(lost)[:_MOST_NAMED])}"
        + (" and others, which `dropped_features` lists." if len(lost) > _MOST_NAMED else ".")
        for why, lost in names.items()
        if len(lost) > (0 if offered <= _FEW_FEATURES or "missing" in why else offered / 5)
    ]
    return rows, {"warnings": warnings} if warnings else {}
