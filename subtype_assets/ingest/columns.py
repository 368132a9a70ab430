"""Which columns of a matrix hold its values, and which only describe its rows."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from fnmatch import fnmatchcase
from typing import Any

from subtype_assets.errors import InputError, Question
from subtype_assets.ingest.cells import clean, could_be_number, find_column, name_key, to_number
from subtype_assets.ingest.features import ANNOTATION_COLUMNS
from subtype_assets.ingest.ids import PATIENT_COLUMNS, SAMPLE_COLUMNS, is_named_like_ids, outline

# Measures that tools write beside one another for each sample, the one to read first.
_WANTED = (
    "lfq intensity|maxlfq intensity", r"pg\.quantity|reporter intensity corrected", "intensity",
    "avg.signal|signal|signal.intensity", "beta.value|avg.beta",
    "raw.counts?|read.counts?|expected.counts?|counts?|numreads", "normali[sz]ed.counts?",
    "tpm", "[fr]pkm", "cpm|reads.per.million.mirna.mapped", "ibaq", "value",
)  # fmt: skip
_BESIDE = (
    r"detection([ ._]?p[-._ ]?val(ue)?)?|p[-._ ]?val(ue)?|(abs.)?call|bead.std(err|ev)|avg.nbeads|"
    r"narrays|array.stdev|(m(in|ax)|(un)?methylated).signal|signal.[ab]|scaled.estimate|"
    r"(razor \+ )?(unique )?peptides|sequence coverage|ms/ms count|identification type|"
    r"(unique |total )?spectral count|cross.mapped|transcript.id|gene.symbol|chromosome|"
    r"genomic.coordinate|median.length.normalized"
)
_MEASURE = "|".join((_BESIDE, *_WANTED))
_AFFIXED = re.compile(
    rf"(?:(?P<before>{_MEASURE})[-._: ]+(?P<of>.+))|"
    rf"(?:(?P<its>.*?)(?:^|[-._: ]+)(?P<after>{_MEASURE}))",
    re.IGNORECASE,
)
_DESCRIBING = frozenset(map(name_key, (*ANNOTATION_COLUMNS, *PATIENT_COLUMNS, *SAMPLE_COLUMNS)))


@dataclass(frozen=True)
class Reading:
    """The keys of a view that say how its matrix is read."""

    id: str | None = None
    layer: str | None = None
    modality: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    missing: Sequence[str] = ()
    ignore: Sequence[str] | None = None

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Reading":
        return cls(**{key.name: settings[key.name] for key in fields(cls) if key.name in settings})

    def ignores(self, name: str) -> bool:
        name, forms = name.strip().lower(), [form.lower() for form in self.ignore or ()]
        return name in forms or any(fnmatchcase(name, form) for form in forms if "*" in form)


@dataclass
class Columns:
    """Places in the header. `names` are those of `values`; `subheader` counts rows to pass over."""

    labels: list[int]
    values: list[int]
    names: list[str]
    subheader: int = 0
    layer: str | None = None
    left_out: list[str] = field(default_factory=list)


def sort_columns(
    header: Sequence[str], sample: Sequence[Sequence[str]], reading: Reading, where: str
) -> Columns:
    """Names propose that a column describes the rows, and so does text in the first of them."""
    rows = [row for row in sample if not reading.ignores(row[0])]
    second = [cell.strip() for cell in rows[0][1:]] if rows else []
    is_subheader = len(second) > 1 and len(second) == len(header) - 1 and _are_measures(second)
    if is_subheader and len(set(second)) > 1:  # Firehose repeats each sample over its measures.
        header = [header[0], *(f"{a} {b}" for a, b in zip(header[1:], second, strict=True))]
    places = [n for n in range(1, len(header)) if not reading.ignores(header[n])]
    found = Columns([0], [], [], int(is_subheader))
    found.left_out = [name for name in header[1:] if reading.ignores(name)]
    measures = _by_measure({n: header[n] for n in places})
    is_measure = {n for columns in measures.values() for n in columns}
    is_by_patient = bool(find_column(header[:1], *PATIENT_COLUMNS, *SAMPLE_COLUMNS))
    named_id = reading.id and find_column(header, reading.id)
    for n in places:
        if n not in is_measure:
            is_named = name_key(header[n]) in _DESCRIBING and not (is_by_patient and found.values)
            is_label = (is_named and len(header) > 2) or header[n] == named_id
            is_label = is_label or _is_text(rows[is_subheader:], n, reading)
            (found.labels if is_label else found.values).append(n)
    if not measures and _starts_with_values(header, rows[is_subheader:], found, reading):
        if len(found.labels) == 1:
            raise InputError(f"{where} has no column that names its rows. Add one, or set `id`.")
        found.values.insert(0, found.labels.pop(0))
    found.names = [header[n] for n in found.values]
    if measures:
        found.layer = _chosen(list(measures), reading.layer, where)
        # Illumina may leave the values' own columns unmarked. Otherwise those are statistics.
        if found.layer:
            found.left_out += found.names
            found.values, found.names = map(list, zip(*measures[found.layer].items(), strict=True))
        found.left_out += [f"each sample's {name}" for name in measures if name != found.layer]
    if not found.values:
        raise InputError(f"{where} has no column of numbers. Check that it is the right file.")
    return found


def _starts_with_values(
    header: Sequence[str], rows: Sequence[Sequence[str]], found: Columns, reading: Reading
) -> bool:
    """Whether the first column is one more column of numbers, and the names stand elsewhere."""
    first, cells = header[0], [row[0] for row in rows]
    if not first or name_key(first) in _DESCRIBING or _is_text(rows, 0, reading):
        return False
    if reading.id and find_column([first], reading.id):
        return False
    is_alike = "9" in outline(first) and outline(first) in {
        outline(header[n]) for n in found.values[:9]
    }
    others = [header[n] for n in found.labels[1:]]
    is_ids = (is_named_like_ids(first) and not is_alike) or cells[:3] in (
        ["0", "1", "2"],
        ["1", "2", "3"],
    )
    return not is_ids and (is_alike or bool(find_column(others, *PATIENT_COLUMNS, *SAMPLE_COLUMNS)))


def _are_measures(cells: list[str]) -> bool:
    return all(re.fullmatch(_MEASURE, cell, re.IGNORECASE) for cell in set(cells))


def _by_measure(header: dict[int, str]) -> dict[str, dict[int, str]]:
    """Each measure's columns, with their samples, where the samples have several measures."""
    found: dict[str, dict[int, str]] = defaultdict(dict)
    for n, name in header.items():
        if len(name) < 300 and (not name.isalnum() or name.isalpha()):
            name = re.sub(r"(?i)(?<=pval)\.\d+$| \[%\]$", "", name)
            if parts := _AFFIXED.fullmatch(name):
                found[parts["before"] or parts["after"]][n] = parts["of"] or parts["its"]
    found = {measure: columns for measure, columns in found.items() if len(columns) > 1}
    for measure, columns in found.items():  # MaxQuant also sums each measure over the samples.
        if not re.fullmatch(_BESIDE, measure, re.IGNORECASE):
            found[measure] = {n: sample for n, sample in columns.items() if sample}
    plain = len(header) - sum(map(len, found.values()))
    is_paired = any(len(columns) * 4 >= plain for columns in found.values())
    is_needed = len(found) > 1 or any(
        re.fullmatch(rf"{_BESIDE}|.*(intensity|signal|quantity)", m, re.IGNORECASE) for m in found
    )
    return {m: c for m, c in found.items() if c} if is_paired and is_needed else {}


def _chosen(measures: list[str], layer: str | None, where: str) -> str | None:
    if layer and not find_column(measures, layer):
        message = f"{where} has the measures {', '.join(measures)}. Name one: `layer` (--layer)."
        raise Question(message, "layer", measures)
    ranked = (m for form in _WANTED for m in measures if re.fullmatch(form, m, re.IGNORECASE))
    return find_column(measures, layer) if layer else next(ranked, None)


def _is_text(rows: Sequence[Sequence[str]], column: int, reading: Reading) -> bool:
    texts, numbers = [], 0
    for row in rows:
        cell = clean(row[column]) if len(row) > column else None
        if cell and cell not in reading.missing and (number := to_number(cell, ".")) == number:
            if could_be_number(cell) or cell.lower().lstrip("-") == "inf":
                numbers += 1
            else:
                texts.append(cell)
            if numbers > 5 and not texts:
                return False
    return bool(texts) and (not numbers or len(set(texts)) > max(4, numbers))
