"""Whether a view's samples are samples, and of the kind that they are taken for."""

import re
from collections import Counter
from collections.abc import Collection

import pandas as pd

from subtype_assets.errors import Question
from subtype_assets.ingest.cells import name_key
from subtype_assets.ingest.ids import BARCODE, outline, shape
from subtype_assets.ingest.sample_map import SampleMap
from subtype_assets.ingest.samples import UNKNOWN_RANK, choose_samples, sample_type, type_rank

_OF_TISSUE = re.compile(
    r"(sample_?)?(tissue|source_?name|source|specimen)(_?(type|status|class|group))?|"
    r"sample_?(type|status|class|group)|type"
)
_OF_ANOTHER_THING = re.compile(r"pam50|subtype|claudin|karyo|cytogen|ecg|bmi|weight|_ch2$", re.I)
_OF_A_TEST = re.compile(r"abnormal|high|low|elevated|raised|obese|overweight|basal|lum ?[ab]", re.I)


def unlisted(described: pd.DataFrame, sample_map: SampleMap) -> list[str]:
    is_absent = ~described["patient"].isin(sample_map.patients)
    return list(described["sample"][is_absent]) if sample_map.name else []


def strangers(described: pd.DataFrame, sample_map: SampleMap) -> list[str]:
    """Names that no table lists and that look unlike the samples', as those of annotation do."""
    outlines = {sample: outline(sample) for sample in described["sample"]}
    if sample_map.name:
        absent = set(unlisted(described, sample_map))
    else:
        absent = {sample for sample, form in outlines.items() if "9" not in form}
    usual = Counter(form for sample, form in outlines.items() if sample not in absent)
    if len(usual) > 2 or usual.total() < len(outlines) * (0.3 if sample_map.name else 0.75):
        return []
    return sorted(s for s in absent if outlines[s] not in usual and not BARCODE.fullmatch(s))


def check_samples(
    described: pd.DataFrame, sample_map: SampleMap, where: str, is_settled: bool
) -> list[str]:
    """Refuse what cannot be a view's samples, and give a warning for what is unusual.

    `is_settled` says that the view has `ignore`, so that someone has judged its odd names.
    """
    odd = [] if is_settled else strangers(described, sample_map)
    if words := [name for name in odd if "9" not in outline(name)]:
        raise odd_names(words, where)
    _require_ranked_types(described, where)
    doubts = []
    absent = unlisted(described, sample_map)
    if odd or len(absent) > len(described) / 10:
        doubts.append(
            f"{len(absent):,} of {len(described):,} samples have no clinical row. Their ids look "
            f"like {shape(absent)}, and those in {sample_map.name} "
            f"like {shape(sample_map.samples.index)} (A is a letter, 9 a digit)."
        )
    is_spare = choose_samples(described).str.startswith("replicate", na=False)
    is_blind = is_spare & (described["sample_type"] == "unspecified")
    if count := described["patient"][is_blind].nunique():
        doubts.append(
            f"{count:,} patients have several samples of no stated type, and the greatest id is "
            "used. If some are normal tissue, name the column that says so: `sample_type`."
        )
    return [f"{where}: {doubt}" for doubt in doubts]


def odd_names(names: Collection[str], where: str) -> Question:
    return Question(
        f"{where}: {len(names):,} of its samples are in no table, and are named unlike the rest: "
        f"{shape(names)} (A is a letter, 9 a digit). If they are not samples, name them under "
        "`ignore` (--ignore); if they are, write `ignore: []` (--ignore none).",
        "ignore",
        [*names, "none"],
    )


def normal_columns(cells: pd.DataFrame) -> dict[str, int]:
    """The columns that call some rows normal or benign and others not, with how many."""
    found = {}
    for name, column in cells.items():
        levels = column.dropna().unique()
        if 1 < len(levels) <= 20 and not _OF_ANOTHER_THING.search(name):
            kinds = {level: sample_type("", level) for level in levels}
            if "tumour" in kinds.values():  # Only beside a tumour do N and control mean tissue.
                normal = [v for v in levels if kinds[v] in ("normal", "control")]
            else:
                normal = [v for v in levels if len(v) > 2 and kinds[v] == "normal"]
            if 0 < len(normal) < len(levels) and not any(map(_OF_A_TEST.fullmatch, levels)):
                found[name] = int(column.isin(normal).sum())
    return found


def type_column(cells: pd.DataFrame) -> str | None:
    """The column that tells tumours from normal tissue, by both its name and its values."""
    return next(
        (name for name in normal_columns(cells) if _OF_TISSUE.fullmatch(name_key(name))), None
    )


def _require_ranked_types(described: pd.DataFrame, where: str) -> None:
    ranks = described["sample_type"].map(type_rank)
    is_best = ranks == ranks.groupby(described["patient"]).transform("min")
    tied = described[is_best & (ranks == UNKNOWN_RANK)]
    tied = tied[tied.groupby("patient")["sample_type"].transform("nunique") > 1]
    if len(tied):
        kinds = sorted(set(tied["sample_type"]))
        named = f" ({', '.join(kinds)})" if len(kinds) * 2 <= len(tied) else ""
        raise Question(
            f"{where}: {tied['patient'].nunique():,} patients have samples of several types that "
            f"cannot be ranked{named}. `recode` the one to analyse as tumour (--tumour).",
            "tumour",
            kinds,
        )
