"""Each covariate in a Cox model of its own, as papers print beside the model of all."""

import pandas as pd

from subtype_assets.methods.survival.cox import fit_cox
from subtype_assets.methods.survival.outcome import Outcome


def univariable_ratios(outcome: Outcome, table: pd.DataFrame, joint: pd.DataFrame) -> pd.DataFrame:
    """The `hazard_ratios` of each column that the joint model holds, with the same references.

    Each is fitted to the patients for whom that column is known; nothing is imputed.
    """
    references = dict(zip(joint["term"], joint["reference"], strict=True))
    fits = [fit_cox(outcome, table[[name]], references) for name in table if name in references]
    rows = [row for fit in fits for row in fit.hazard_ratios.to_dict("records")]
    return pd.DataFrame(rows, columns=joint.columns)
