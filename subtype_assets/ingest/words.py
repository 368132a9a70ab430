"""What the words in a status column say became of a patient."""

import re
import unicodedata
from typing import Literal

Fate = Literal["dead", "dead otherwise", "alive", "alive with disease", "event", "no event"]

_EVENT = r"(progress|recur+|relaps|metasta)\w*"
_PATTERNS: dict[Fate, str] = {
    "dead otherwise": r"doc|(dead|died|death|deceased)\b.*\b(other|unrelated|non|not|free).*",
    "dead": r"dod|dwd|(patient )?(dead|died|death|deceased|expired)( (of|from|with|due to) .*)?",
    "alive with disease": r"awd|(alive|living) with (disease|tumou?r|cancer|recurrence)",
    "alive": r"ned|(still )?(alive|living)( (without|no|ned|and well|disease free)\b.*)?|"
    r"surviv(ed|or|ing)|not dead|no death",
    "no event": rf"censor(ed)?|lost to follow ?up|ltfu|(disease|event|{_EVENT}) ?free|"
    rf"(no|not|non) ?(event|{_EVENT})",
    "event": rf"event|uncensored|{_EVENT}( (or )?{_EVENT})?",
}
_CODED = re.compile(r"(\d+)\s*[:=-]\s*([A-Za-z].*)")

DEAD = ("dead", "dead otherwise")
ALIVE = ("alive", "alive with disease")
SAYS_EVENT: dict[Fate | None, bool] = {
    "dead": True, "event": True, "alive": False, "no event": False
}  # fmt: skip


def fate(text: str) -> Fate | None:
    """What a cell's words say, with or without a code before them, as in 1:DECEASED."""
    words = " ".join(re.findall(r"[^\W\d_]+", unicodedata.normalize("NFKC", text).lower()))
    return next((kind for kind, form in _PATTERNS.items() if re.fullmatch(form, words)), None)


def contradicts_code(text: str) -> bool:
    """Whether a cell such as 0:DECEASED would say the opposite if only its number were kept."""
    if coded := _CODED.fullmatch(text):
        says = SAYS_EVENT.get(fate(text))
        return says is not None and coded[1] != str(int(says))
    return False
