"""Treatment arms, from the names and values of a table's columns."""

import re

import pandas as pd

from subtype_assets.ingest.cells import find_column
from subtype_assets.ingest.inspect.draft import Draft

_ARMS = ("TRT01P", "TRTP", "arm", "arms", "treatment_arm", "treatment", "trt", "rx")
_CONTROL = re.compile(r"placebo|control|^obs(ervation)?$|standard|^soc$", re.IGNORECASE)


def add_treatment(draft: Draft, cells: pd.DataFrame, where: str) -> None:
    """Declare the arms where the control is known. Which arm is the control is never guessed."""
    options = draft.options
    arm = find_column(cells, *([options.arm] if options.arm else _ARMS))
    if not arm or "treatment" in draft.cohort or not 1 < cells[arm].nunique() < 10:
        return
    named = [level for level in cells[arm].dropna().unique() if _CONTROL.search(level)]
    control = options.control or (named[0] if len(named) == 1 else None)
    if control is None:
        draft.said.append(
            f'{where}: "{arm}" looks like the treatment arm. To compare the arms, name the control '
            "with --control."
        )
        return
    treatment = {"arm": arm, "control": control}
    if response := find_column(cells, "BCOR", "BOR", "best_response", "best_overall_response"):
        treatment["response"] = response
    draft.cohort["treatment"] = treatment
    draft.said.append(
        f'The arms are in "{arm}", with "{control}" as the control. They are taken as randomised.'
    )
