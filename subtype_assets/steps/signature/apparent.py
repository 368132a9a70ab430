"""The signature judged on the patients who shaped it, beside what noise gives in the same way."""

from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.methods.signatures.pairs import indicators
from subtype_assets.methods.signatures.validation import (
    cox_risk,
    on_shuffled_outcomes,
    performance,
)
from subtype_assets.methods.survival.cox import fit_cox
from subtype_assets.methods.survival.nomogram import nomogram
from subtype_assets.methods.survival.outcome import Outcome
from subtype_assets.methods.survival.univariable import univariable_ratios
from subtype_assets.steps.loading import aligned
from subtype_assets.steps.signature.fit import SIGNATURE_PAIRS
from subtype_assets.steps.signature.tables import (
    ADDED_VALUE,
    METRIC,
    RATIO,
    added_value_rows,
    judge_calibration,
    judge_scores,
)
from subtype_assets.steps.signature.training import SignatureTraining, model_columns
from subtype_assets.steps.tables import RISK_SCORES
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import AMOUNT, COUNT, NUMBER, SHARE, TEXT, Table

SHUFFLED_PERFORMANCE = Table(
    "shuffled_performance",
    "The apparent performance of a signature, of `size` pairs, learned from shuffled outcomes.",
    {"shuffle": COUNT, "size": COUNT} | METRIC | {"estimate": SHARE.optional},
)
PAIR_RATIOS = Table(
    "pair_ratios",
    "The hazard ratio of one of the signature's pairs, alone or beside the others, without "
    "shrinkage. Apparent: the pairs were chosen by these outcomes.",
    {"first_gene": TEXT, "second_gene": TEXT} | RATIO,
)
NOMOGRAM_POINTS = Table(
    "nomogram_points",
    "The points for one value of a term of the nomogram. Numbers are linear between rows.",
    {"term": TEXT, "label": TEXT, "points": NUMBER},
)
NOMOGRAM_SURVIVAL = Table(
    "nomogram_survival",
    "The chance of no event by a horizon in days, at a total of the nomogram's points.",
    {"horizon": AMOUNT, "survival": SHARE, "total_points": NUMBER},
)


def build(
    inputs: Inputs,
    view: str,
    endpoint: str,
    procedure: dict[str, Any],
    horizons: list[float],
    shuffles: int,
    seed: int,
) -> Result:
    training = SignatureTraining.load(inputs, view, endpoint, procedure)
    outcome, clinical = training.outcome, training.clinical(inputs)
    scores = aligned(training.patients, inputs.frame("labels", RISK_SCORES))["score"].to_numpy()
    analysis = {"cohort": "discovery", "endpoint": endpoint, "evidence": "apparent"}
    written = judge_scores(outcome, scores, horizons, **analysis)
    shuffled = on_shuffled_outcomes(*training.arguments, horizons, seed, shuffles)
    written[SHUFFLED_PERFORMANCE] = shuffled
    written[PAIR_RATIOS] = _pair_ratios(training, inputs.frame("labels", SIGNATURE_PAIRS))
    rows = clinical.index.to_numpy()
    outcome, scores = outcome.take(rows), scores[rows]
    if clinical.shape[1]:
        columns, everyone = model_columns(clinical, outcome), np.ones(len(rows), dtype=bool)
        alone, both = (
            performance(outcome, cox_risk(x, outcome, everyone), horizons)
            for x in (columns, np.c_[columns, scores])
        )
        names = ", ".join(clinical)
        written[ADDED_VALUE] = added_value_rows(alone, both, outcome, clinical=names, **analysis)
    if np.ptp(scores):
        written |= _nomogram(outcome, scores, clinical, horizons, analysis)
    found = shuffled.loc[(shuffled["metric"] == "c_index") & (shuffled["size"] > 0), "estimate"]
    summary = {"shuffles": shuffles, "with_a_signature": len(found), "their_c_index": found.mean()}
    return Result(written, summary)


def _pair_ratios(training: SignatureTraining, pairs: pd.DataFrame) -> pd.DataFrame:
    genes = pairs[["first_gene", "second_gene"]]
    if not len(genes):
        return pd.DataFrame()
    columns = (pd.Index(training.genes).get_indexer(genes[side]) for side in genes)
    table = pd.DataFrame(indicators(training.x, *columns), dtype=float).rename(columns=str)
    joint = fit_cox(training.outcome, table).hazard_ratios
    alone = univariable_ratios(training.outcome, table, joint)
    models = {"univariable": alone, "multivariable": joint}
    return pd.concat(genes.join(ratios).assign(model=name) for name, ratios in models.items())


def _nomogram(
    outcome: Outcome,
    scores: np.ndarray,
    clinical: pd.DataFrame,
    horizons: list[float],
    analysis: dict[str, str],
) -> dict[Table, Any]:
    found = nomogram(outcome, clinical.assign(**{"signature score": scores}), horizons)
    if not found:
        return {}
    model = ", ".join(["signature", *clinical])
    judged = judge_calibration(outcome, found.predicted, horizons, model=model, **analysis)
    return {NOMOGRAM_POINTS: found.scales, NOMOGRAM_SURVIVAL: found.survival_axes, **judged}
