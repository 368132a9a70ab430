"""Drug response predicted from cell lines, and how it differs between the groups."""

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.genes import match_features, require_overlap
from subtype_assets.ingest.reference_data import read_cell_lines, read_responses
from subtype_assets.methods.signatures.drug_response import (
    MIN_LINES_PER_DRUG,
    predict_drug_response,
)
from subtype_assets.steps import tables
from subtype_assets.steps.loading import load_groups, load_view
from subtype_assets.steps.profiles.measures import COMPARISON, compare, in_long_form, in_wide_form
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, NUMBER, TEXT, Table

_ACCURACY = {"drug": TEXT, "cv_spearman": NUMBER.optional}

DRUG_ACCURACY = Table(
    "drug_accuracy",
    "A drug's cross-validated accuracy in cell lines; none if too few were screened.",
    _ACCURACY | {"lines": COUNT},
    key=("drug",),
)
DRUG_PREDICTIONS = Table(
    "drug_predictions",
    "A patient's predicted response to a drug, with the model's accuracy in cell lines. Lower is "
    "more sensitive.",
    tables.PATIENT | _ACCURACY | {"predicted": NUMBER},
)
DRUG_TESTS = Table(
    "drug_tests",
    "The predicted response in one group against the rest, for a drug that is predicted well.",
    _ACCURACY | COMPARISON,
)


def build_predictions(
    inputs: Inputs, view: str, expression: str, response: str, only: list[str], seed: int
) -> Result:
    patients, values, features = load_view(inputs, view)
    lines = read_cell_lines(inputs.locate(expression), expression)
    found = match_features(lines.features, features)
    require_overlap(lines.features, features, found, expression, f"The view {view}")
    screened = read_responses(inputs.locate(response), response, only)
    rows = pd.Index(lines.samples).get_indexer(screened.index)
    if (shared := (rows >= 0).sum()) < MIN_LINES_PER_DRUG:
        raise InputError(
            f"{shared} rows of {response} are columns of {expression}, and {MIN_LINES_PER_DRUG} "
            "are needed. Name the cell lines the same way in both."
        )
    is_measured = np.isfinite(values).any(axis=1)
    fit = predict_drug_response(
        values[:, found[found >= 0]][is_measured],
        lines.values[np.ix_(rows[rows >= 0], found >= 0)],
        screened[rows >= 0].to_numpy(),
        seed,
    )
    accuracy = pd.DataFrame(
        {"drug": screened.columns, "cv_spearman": fit.spearman, "lines": fit.lines}
    )
    predicted = pd.DataFrame(fit.predicted, columns=screened.columns)
    long = in_long_form(patients[is_measured], predicted, "drug", "predicted").dropna()
    summary = {"drugs": len(accuracy), "lines": shared, "genes": (found >= 0).sum()}
    return Result({DRUG_ACCURACY: accuracy, DRUG_PREDICTIONS: long.merge(accuracy)}, summary)


def build_tests(inputs: Inputs, min_spearman: float) -> Result:
    groups = load_groups(inputs)
    predictions = inputs.frame("drug_response", DRUG_PREDICTIONS)
    predictions = predictions[predictions["cv_spearman"] >= min_spearman]
    measures = in_wide_form(groups.patients, predictions, "drug", "predicted")
    accuracy = inputs.frame("drug_response", DRUG_ACCURACY).set_index("drug")["cv_spearman"]
    tests = compare(inputs, groups, measures, "drug")
    tests["cv_spearman"] = tests["drug"].map(accuracy)
    return Result({DRUG_TESTS: tests}, {"drugs": measures.shape[1]})
