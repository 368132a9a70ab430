"""Groups that a column gives, and how well the classifier calls them in other cohorts."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.methods.arrays import NO_LABEL, number_by_size
from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.hierarchy.factors import SEX, groupings
from subtype_assets.methods.selection.verdict import STRONG_ASSOCIATION, cramers_v
from subtype_assets.methods.transfer.cross_validation import measure_recovery
from subtype_assets.specs.study import MAX_K
from subtype_assets.steps import tables
from subtype_assets.steps.data.columns import level_keys, pick, sample_variables
from subtype_assets.steps.groups import Groups, codes_of, placeholders
from subtype_assets.steps.loading import KEY, aligned, load_columns, load_groups
from subtype_assets.steps.transfer.model import CLASSIFIER_CONFUSION, confusion
from subtype_assets.steps.transfer.validation_patients import VALIDATION_SAMPLES
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, NUMBER, SHARE, TEXT, Table

CLASS_NAMES = Table(
    "class_names",
    "A class, and what stands for it until the study is published.",
    {"placeholder": TEXT, "level": TEXT},
    is_view=False,
)
CLASS_FACTORS = Table(
    "class_factors",
    "A technical factor, and how closely the given classes follow it.",
    {"factor": TEXT, "batch_association": NUMBER.optional, "p_value": SHARE.optional},
)
CLASS_AGREEMENT = Table(
    "class_agreement",
    "How well the calls match a validation cohort's own classes: Cohen's kappa with its 95% "
    "interval. A missing call is an error.",
    {"cohort": TEXT, "patients": COUNT, "called": COUNT, "of_other_classes": COUNT}
    | dict.fromkeys(("kappa", "lower", "upper"), NUMBER.optional)
    | {"accuracy": SHARE},
)


def build(inputs: Inputs) -> Result:
    given = inputs.frame("classes", tables.COLUMNS)
    codes, levels = codes_of(given.iloc[:, -1])
    if not 2 <= len(levels) <= MAX_K:
        raise InputError(
            f'`classes`: "{given.columns[-1]}" has {len(levels)} classes with `min_subtype_size` '
            f"patients or more, and 2 to {MAX_K} are needed. Name another column, or `group` it."
        )
    groups = placeholders(number_by_size(codes))
    names = dict(sorted(zip(groups, np.array(levels)[codes].tolist(), strict=True)))
    labels = given[KEY].assign(subtype=groups, confidence=None, agreement=None)
    rows = pd.DataFrame(names.items(), columns=list(CLASS_NAMES.columns))
    return Result({tables.LABELS: labels, CLASS_NAMES: rows}, {"classes": names})


def build_factors(inputs: Inputs) -> Result:
    groups = load_groups(inputs)
    technical = load_columns(inputs, "factors", groups.patients).drop(columns=SEX, errors="ignore")
    rows = [
        (name, *cramers_v(groups.labels, levels))
        for name in technical
        for levels in groupings(technical[name])[:1]
    ]
    warnings = [
        f"The classes follow {name} (Cramér's V {association:.2f}). The classifier may have "
        "learned that in their place, which only a validation cohort can show."
        for name, association, p_value in rows
        if association >= STRONG_ASSOCIATION and p_value < ALPHA
    ]
    table = pd.DataFrame(rows, columns=list(CLASS_FACTORS.columns))
    return Result({CLASS_FACTORS: table}, {"warnings": warnings} if warnings else {})


def build_agreement(inputs: Inputs, column: str, seed: int) -> Result:
    """In each validation cohort that has the column. The calls were made without it."""
    classes = inputs.frame("labels", CLASS_NAMES)
    names, known_keys = classes["placeholder"].tolist(), pd.Index(level_keys(classes["level"]))
    rows, crossed = [], []
    for cohort in inputs.under("assignments"):
        calls = inputs.frame(f"assignments/{cohort}", tables.ASSIGNMENTS)
        used = inputs.frame(f"validation_samples/{cohort}", VALIDATION_SAMPLES)
        used = used[used["role"] == "validation"].drop_duplicates(KEY)[[*KEY, "sample"]]
        variables = aligned(calls, used.merge(sample_variables(inputs, cohort)))
        for _, given in pick(variables, [column]).items():
            truth = known_keys.get_indexer(level_keys(given))
            if not (is_known := truth != NO_LABEL).any():
                continue
            called = pd.Index(names).get_indexer(calls["subtype"])[is_known]
            rows.append(
                asdict(measure_recovery(truth[is_known], called, seed))
                | {"cohort": cohort, "called": np.count_nonzero(called != NO_LABEL)}
                | {"of_other_classes": given.count() - is_known.sum()}
            )
            groups = Groups(calls[is_known], truth[is_known], names)
            crossed += confusion(cohort, groups, called)
    return Result({CLASS_AGREEMENT: rows, CLASSIFIER_CONFUSION: crossed}, {"cohorts": len(rows)})
