"""Clinical columns whose names show that they do not describe a patient at baseline."""

import re

import pandas as pd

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


def is_later_name(name: str) -> bool:
    """Whether a column's name tells of the treatment, or of what came after it began."""
    return bool(_ADAM.fullmatch(name) or _LATER_WORD.search(name))


def is_id_or_code(name: str, clinical: pd.DataFrame) -> bool:
    """ADaM gives RACE again as the numbers RACEN, and numbers its sites."""
    is_code = name.endswith("N") and name[:-1] in clinical
    is_site = re.fullmatch(r"SITE(ID|GR\d+)|INVID", name) is not None
    return is_code or is_site or (name.lower().endswith("id") and clinical[name].is_unique)
