"""A view of questionnaire items, as the scale scores that are analysed."""

from dataclasses import replace

import numpy as np

from subtype_assets.errors import InputError
from subtype_assets.ingest.features import describe_names
from subtype_assets.ingest.views import ViewData
from subtype_assets.methods.prepare.questionnaire import Scores, item_number, ready_scores, score


def scale_scores(values: np.ndarray, names: list[str], where: str) -> Scores:
    """From items if there are any, and otherwise from ready scores."""
    try:
        return (score if any(map(item_number, names)) else ready_scores)(values, names)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def score_view(items: ViewData, where: str) -> tuple[ViewData, np.ndarray]:
    """Scores, and how many items each sample left unanswered.

    Items are scored by the half rule. A view without items may hold ready scores, and then each
    missing score counts as unanswered.
    """
    names = items.features["feature"]
    scores = scale_scores(items.values, names.tolist(), where)
    unanswered = np.isnan(items.values[:, ~names.isin(scores.ignored).to_numpy()]).sum(axis=1)
    order = np.argsort(scores.scales)
    notes = items.notes | ({"columns left out": len(scores.ignored)} if scores.ignored else {})
    features = describe_names(sorted(scores.scales))
    return replace(
        items, features=features, values=scores.values[:, order], notes=notes
    ), unanswered
