"""Which clinical variables differ between subtypes."""

import pandas as pd

from subtype_assets.methods.error_rates import FDR
from subtype_assets.methods.profiles.association import clinical_associations
from subtype_assets.methods.profiles.characteristics import characteristics
from subtype_assets.steps.groups import Groups
from subtype_assets.steps.loading import load_columns, load_groups
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import AMOUNT, COUNT, GROUP, NUMBER, SHARE, TEXT, Table

_VARIABLE = {"cohort": TEXT, "variable": TEXT}
_TESTED = {"p_value": SHARE.optional, "fdr": SHARE.optional}
QUARTILES = dict.fromkeys(("lower_quartile", "median", "upper_quartile"), NUMBER.optional)

CHARACTERISTIC = (
    {"variable": TEXT, "level": TEXT.optional, "patients": COUNT, "known": COUNT}
    | {"observed": COUNT.optional, "mean": NUMBER.optional, "sd": AMOUNT.optional}
    | QUARTILES
)
CHARACTERISTICS = Table(
    "characteristics",
    "A level of a variable, or a number, described in one subtype or, with none, in all patients.",
    {"cohort": TEXT, "subtype": GROUP.optional} | CHARACTERISTIC,
)
CLINICAL_TESTS = Table(
    "clinical_tests",
    "A subtype against the rest: in one level of a variable, or, with no level, in a number.",
    _VARIABLE
    | {"level": TEXT.optional, "subtype": GROUP, "z": NUMBER.optional}
    | _TESTED
    | {"patients": COUNT, "observed": COUNT.optional, "expected": AMOUNT.optional}
    | QUARTILES,
)
CLINICAL_SCREEN = Table(
    "clinical_screen",
    "One variable tested across all subtypes.",
    _VARIABLE | {"test": TEXT, "patients": COUNT, "statistic": NUMBER.optional} | _TESTED,
)
CLINICAL_PAIRS = Table(
    "clinical_pairs",
    "A number compared between two subtypes by the rank-sum test. `superiority` is the chance "
    "that a patient of the first has the higher value.",
    _VARIABLE | {"subtype": GROUP, "other": GROUP, "superiority": SHARE.optional} | _TESTED,
)


def build(inputs: Inputs, seed: int) -> Result:
    groups = load_groups(inputs)
    found = profile("discovery", load_columns(inputs, "variables", groups.patients), groups, seed)
    screen = found[CLINICAL_SCREEN]
    return Result(found, {"variables": len(screen), "fdr_below_0.05": (screen["fdr"] < FDR).sum()})


def profile(
    cohort: str, variables: pd.DataFrame, groups: Groups, seed: int
) -> dict[Table, pd.DataFrame]:
    """The tables for one cohort. `variables` has a row for each patient of `groups`."""
    found = clinical_associations(variables, groups.labels, seed)
    quartiles = found.quartiles.rename(
        columns={"lower": "lower_quartile", "upper": "upper_quartile"}
    )
    tests = pd.DataFrame([*found.cells.to_dict("records"), *quartiles.to_dict("records")])
    tests = tests.reindex(columns=[*CLINICAL_TESTS.columns, "group"])
    pairs = found.pairs.assign(other=groups.named(found.pairs["other"]))
    described = characteristics(variables, groups.named())
    return {
        CHARACTERISTICS: described.assign(cohort=cohort, subtype=described["group"]),
        CLINICAL_TESTS: tests.assign(cohort=cohort, subtype=groups.named(tests["group"])),
        CLINICAL_SCREEN: found.variables.assign(cohort=cohort),
        CLINICAL_PAIRS: pairs.assign(cohort=cohort, subtype=groups.named(pairs["group"])),
    }
