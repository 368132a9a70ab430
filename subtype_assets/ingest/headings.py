"""What a column's name proposes about outcomes. Only its values can confirm it."""

import re
from dataclasses import dataclass
from functools import lru_cache

ENDPOINTS = {
    "dss": r"(disease|cancer) specific( survival)?|dss|css",
    "pfs": r"progress(ion)? free( survival)?|pfs",
    "dfs": r"disease free( survival)?|dfs",
    "rfs": r"(relapse|recurrence) free( survival)?|rfs",
    "dmfs": r"(distant )?metastasis free( survival)?|dmfs|mfs",
    "efs": r"event free( survival)?|efs",
    **{name: name for name in ("pfi", "dfi", "ttp")},
    "os": r"overall survival|os|survival|surv",
}
_HAPPENINGS = {
    "rfs": r"relapsed?|recurre(nce|d)",
    "ttp": r"progress(ion|ed)",
    "os": r"death|dead|died|deceased|dod|mortality|vital|alive|living|survived",
}
_SPELLINGS = {
    r"\bfustat\b": "death status",
    r"\bdthdt\b": "death date",
    r"(?<=[a-z]{2})(days|weeks|months|years)\b": r" \1",
    r"(?<=[a-z]{2})(time|status|event|survival)\b": r" \1",
    r"\b(follow up|f u|l?fup?|lstalvdt)\b": "followup",
    r"\blast (contact|seen|visit|news|(known )?alive)\b": "followup",
}
_UNITS = {
    "days": r"days?|d",
    "weeks": r"weeks?|wks?|w",
    "months": r"months?|mos?|mths?|mon|m",
    "years": r"years?|yrs?|y",
}
_FILLERS = {"in", "of", "to", "at", "is", "or", "last", "patient", "demographic", "diagnoses"}
_TIME = {"time", "t", "followup", "duration", "length", "date", "dt"}
_SINCE = re.compile(r" (from|since|after) (diagnosis|surgery|randomi[sz]ation|baseline)\b")
_CENSORING = {"cnsr", "censored", "censor", "cens", "censoring"}
_STATUS = {"event", "status", "stat", "state", "ind", "indicator", "flag", *_CENSORING}
_LEGEND = (
    re.compile(r"(?P<code>\d+)\s*[=:]\s*(?P<word>[^\W\d][^\d,;/)\]=]*)"),
    re.compile(r"(?P<word>[^\W\d][^\d,;/(\[=]*)[=:]\s*(?P<code>\d+)"),
)


@dataclass(frozen=True)
class Heading:
    """A column's name, taken apart.

    `happening` is the word, such as death, by which it names its endpoint, if it does so.
    `words` are those that say neither endpoint nor unit. `legend` gives the words for its codes.
    """

    endpoint: str | None
    happening: str | None
    unit: str | None
    words: frozenset[str]
    legend: dict[str, str]
    is_calendar: bool

    @property
    def may_be_time(self) -> bool:
        is_bare = self.endpoint and not self.happening
        is_timed = self.words or self.unit or is_bare or self.happening == "dod"
        return self.words <= _TIME and bool(is_timed) and not self.is_calendar

    @property
    def may_be_status(self) -> bool:
        said = self.words - {"followup"}
        return said <= _STATUS and bool(said or self.endpoint) and not self.unit

    @property
    def is_censoring(self) -> bool:
        return not self.words.isdisjoint(_CENSORING)

    @property
    def is_inverse(self) -> bool:
        """Whether a yes in this column would mean that nothing happened."""
        return self.is_censoring or self.happening in ("alive", "living", "survived")


@lru_cache(maxsize=4096)
def heading(name: str) -> Heading:
    name = name[:200]
    legend: dict[str, str] = {}
    for form in _LEGEND:
        if len(pairs := list(form.finditer(name))) > len(legend):
            legend = {pair["code"]: pair["word"].strip() for pair in pairs}
    if legend:
        name = re.split(r"[(\[]|\d+\s*[=:]", name)[0]
    text = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    is_calendar = bool(re.fullmatch(r"day|week|month|years?|[dwmy]|(day|month|year) of .*", text))
    for spelled, words in _SPELLINGS.items():
        text = re.sub(spelled, words, text)
    endpoint, _, text = _taken(ENDPOINTS, _SINCE.sub("", text))
    befell, happening, text = _taken(_HAPPENINGS, text)
    unit, _, text = _taken(_UNITS, text)
    if endpoint and befell not in (None, endpoint):
        text += f" {happening}"
    kept = frozenset(text.split()) - _FILLERS
    return Heading(endpoint or befell, happening, unit, kept, legend, is_calendar)


def unit_in(text: str) -> str | None:
    """The one unit that a phrase names."""
    units = [unit for unit in _UNITS if unit[:-1] in text.lower()]
    return units[0] if len(units) == 1 else None


def _taken(forms: dict[str, str], text: str) -> tuple[str | None, str | None, str]:
    """The first key whose words are in the text, those words, and the rest of the text."""
    for key, form in forms.items():
        if found := [match[0] for match in re.finditer(rf"\b({form})\b", text)]:
            return key, " ".join(found), re.sub(rf"\b({form})\b", "", text)
    return None, None, text
