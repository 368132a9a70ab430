"""Telling which columns record how a sample was handled, and nothing of the disease."""

import re
from itertools import pairwise

import pandas as pd

_PROCESS = (
    "seq|sequenc(ing|e|ed)|scan(ned|ning)?|hyb|hybridi[sz](ation|ed)|process(ing|ed)?|prep|"
    "preparation|extract(ion|ed)?|isolation|label(l?ing)|amplification|acquisition|injection|"
    "assay|experiment|exp|measurement|library|lib|shipment|shipping|ship"
)
_PLACE = "sites?|cent(re|er)s?"
_TECHNICAL = re.compile(
    f"({_PROCESS}|rna|rnaseq|dna|ms|sample|study|trial|source|collection|total|raw|mapped|read|n)?"
    "(plates?|batch(es)?|slides?|(bead|gene)?chips?|(micro)?arrays?|sentrix|lanes?|flowcells?|"
    rf"runs?|(multi|tmt)?plex(es)?|tmt|itraq|{_PLACE}|tss|hospital|clinic|institut(e|ion)|lab|"
    "laboratory|facility|biobank|supplier|platforms?|gpl|instrument|sequencer|scanner|machine|operator|"
    "technician|kits?|lot|reagent|chemistry|library|lib(rary)?(size|prep|type)|depth|reads|"
    "readcounts?|totalcounts?|ncounts?|sizefactor|rin|rine|rqn|dv200|rnaintegrity|rnaquality|"
    "(mean|median|exon|target)coverage|dnainput|rnainput|degradation|"
    "ffpe|fixation|fixative|preservation|storage|pmi|postmortem|ischa?emi[ac]time|"
    "(mapping|alignment|duplication|rrna)rate|"
    f"({_PROCESS})(date|day|month|year|time|order|round|group|set|method|protocol|pool|coverage)|"
    f"date(of)?({_PROCESS}))"
    "(id|no|nr|num|number|name|code|barcode|date|order|position|type|score|value)?"
)
_SOURCE = re.compile("(source)?(study|dataset|series|cohortclinical)(id|name)?")
# A word that makes the column one of biology: a subtype called on arrays, a depth of invasion.
_BIOLOGY = re.compile(
    "known|histolog[a-z]*|(sub)?class(es|ification)?|subtypes?|subgroups?|clusters?|diagnosis|"
    "grade|stage|signature|risk|status|anatomic(al)?|invasion|invasive|breslow|germinal|lesions?|"
    "metasta[a-z]*|mets?|mutations?|splice|platelets?|ldh|albumin|ha?emoglobin"
)
_TUMOUR = re.compile("tumou?r|primary|biopsy|disease|cancer|origin|resection|organ|body|icd")
_HANDLING = re.compile(f"{_PROCESS}|source|reads?|rna|dna")
_ANATOMY = re.compile(
    r"\b(left|right|upper|lower|proximal|distal|head|neck|tail|trunk|limb|extremit|lobe|primary|"
    "metasta|lung|pleura|liver|brain|cortex|cerebell|bone|marrow|blood|lymph|node|nodal|skin|"
    "breast|colon|rect[ua]|ca?ecum|sigmoid|ileum|stomach|gastric|antrum|cardia|o?esophag|pancrea|"
    "kidney|renal|adrenal|bladder|prostate|ovar|uter|cervi|omentum|periton|ascites|oral|tongue|"
    r"laryn|[a-z]*pharyn|tonsil|thyroid|muscle|spleen|abdom|pelvi|thora)[a-z]{0,4}\b",
    re.IGNORECASE,
)


def words_in(column: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", column).lower()
    return re.findall(r"dv200|[a-z]+", spaced)


def is_technical(column: str, values: pd.Series) -> bool:
    """By the words of its name. A "site" may be a hospital or an organ, which its values tell."""
    words = [word for word in words_in(column) if word != "of"]
    if _SOURCE.fullmatch("".join(words)):
        return True
    terms = [*words, *map("".join, pairwise(words))]
    found = [term for term in terms if _TECHNICAL.fullmatch(term)]
    if not found or any(map(_BIOLOGY.fullmatch, words)):
        return False
    if not all(re.search(f"{_PLACE}|depth", term) for term in found):
        return True
    if any(map(_TUMOUR.fullmatch, words)) and not any(map(_HANDLING.fullmatch, words)):
        return False
    levels = [str(level).replace("_", " ") for level in values.dropna().unique()]
    return 2 * sum(bool(_ANATOMY.search(level)) for level in levels) < len(levels)
