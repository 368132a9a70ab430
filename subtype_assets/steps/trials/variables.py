"""Which of a trial's clinical columns are baseline variables."""

import re
from collections.abc import Collection

import pandas as pd

from subtype_assets.methods.profiles.association import clinical_associations
from subtype_assets.steps.data.columns import is_variable, pick, without_rare_levels
from subtype_assets.steps.graph.outcome_names import is_outcome_name
from subtype_assets.steps.groups import codes_of
from subtype_assets.steps.loading import KEY

# ADaM's names for treatment, exposure, disposition, population flags and dates.
_ADAM = re.compile(
    r"(ACT)?ARM(CD)?|TRT(\d\d)?[PA]N?|TRTSEQ\w*|TR(T|\d\d)DUR\w*|AVGDD|CUMDOSE?|DOSE\w*|VISNUMEN|"
    r"DC(DECOD|[ST]?REAS\w*)|EO[ST]\w*|\w+DT[CM]?|"
    r"(SAF|ITT|EFF|FAS|PPROT|RAND|ENRL|COMP\w*|DISCON|DSRAE)F[LN]"
)
_LATER_WORD = re.compile(
    r"(?i)(?<![a-z])((week|wk|month|cycle)[\W_]*0*[1-9]\d*|(off|on|post)[\W_]?(trt|treatment|study)|"
    r"post[\W_]?baseline|discontinu[a-z]*|cross(ed)?[\W_]?over|subsequent|p?chg|toxicity|"
    r"adverse)(?![a-z])"
)
_FOLLOWS_ARM_P = 1e-4


def baseline_variables(
    clinical: pd.DataFrame,
    treatment: dict,
    planned: list[str],
    described: list[str],
    outcomes: Collection[str],
) -> tuple[pd.DataFrame, list[str]]:
    """The variables, never ids or free text; and the columns left out as not from baseline.

    Those that the models are `planned` with are taken at the study's word. Beside them come the
    `described` ones or, with none named, every column. These must pass by their names, and the
    unnamed also by their values: what preceded randomisation does not follow the arm.
    """
    columns = clinical.drop(columns=[*KEY, treatment["arm"]])
    taken = {name.lower() for name in planned}
    offered = [
        name
        for name in described or [n for n in columns if not _is_id_or_code(n, clinical)]
        if name.lower() not in taken and not is_outcome_name(name, outcomes)
    ]
    picked = without_rare_levels(pick(columns, [*planned, *offered]))
    picked = picked[[n for n in picked if is_variable(picked[n]) or picked[n].nunique() == 1]]
    offered = [name for name in offered if name in picked]
    later = {name for name in offered if is_later_name(name)}
    if treatment["randomised"] and not described:
        arms = codes_of(clinical[treatment["arm"]])[0]
        tests = clinical_associations(
            picked[[n for n in offered if n not in later]], arms
        ).variables
        later.update(tests.loc[tests["p_value"] < _FOLLOWS_ARM_P, "variable"])
    return picked.drop(columns=list(later)), sorted(later)


def is_later_name(name: str) -> bool:
    """Whether a column's name tells of the treatment, or of what came after it began."""
    return bool(_ADAM.fullmatch(name) or _LATER_WORD.search(name))


def _is_id_or_code(name: str, clinical: pd.DataFrame) -> bool:
    """ADaM gives RACE again as the numbers RACEN, and numbers its sites."""
    is_code = name.endswith("N") and name[:-1] in clinical
    is_site = re.fullmatch(r"SITE(ID|GR\d+)|INVID", name) is not None
    return is_code or is_site or (name.lower().endswith("id") and clinical[name].is_unique)
