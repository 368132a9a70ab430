"""Whose each sample is, according to a cohort's samples table or else its clinical tables."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from subtype_assets.ingest.cells import as_text, each, find_column, level_key, require_column
from subtype_assets.ingest.files import Locate
from subtype_assets.ingest.ids import (
    BARCODE,
    PATIENT_COLUMNS,
    SAMPLE_COLUMNS,
    barcode_patient,
    canonical,
    require_shared_ids,
    respell,
)
from subtype_assets.ingest.samples import sample_type
from subtype_assets.ingest.sources import Rows, collapse, read_rows
from subtype_assets.ingest.variables import recoded
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.specs.cohort_blocks import FFPE_COLUMNS, TYPE_COLUMNS

_YES = ("yes", "y", "1.0", "ffpe")


@dataclass(frozen=True)
class SampleMap:
    """`samples` is indexed by sample, and holds patient, described type and fixation as text."""

    name: str
    samples: pd.DataFrame
    patients: frozenset[str]

    @classmethod
    def of(cls, tables: list[Rows]) -> "SampleMap":
        listed: list[pd.DataFrame] = []
        for frame in map(_listed_samples, tables):
            # The first file to name a patient decides how the id is spelled.
            known = {patient for earlier in listed for patient in earlier["patient"]}
            spelling = respell(frame["patient"], known) if known else {}
            frame["patient"] = [spelling.get(patient, patient) for patient in frame["patient"]]
            listed.append(frame)
        columns = ["patient", "sample type", "fixation"]
        samples = pd.concat([pd.DataFrame(columns=columns, dtype=object), *listed])
        # A table of patients alone lists each under their own id, which says less.
        samples = samples.iloc[np.argsort(samples.index == samples["patient"], kind="stable")]
        samples = samples[~samples.index.duplicated()]
        name = ", ".join(dict.fromkeys(table.name for table in tables))
        return cls(name, samples, frozenset(samples["patient"]))

    def with_samples(self, other: "SampleMap") -> "SampleMap":
        """Also knowing whose the other's samples are."""
        samples = pd.concat([self.samples, other.samples])
        return replace(self, samples=samples[~samples.index.duplicated()])

    def listed_as(self, ids: Collection[str]) -> list[str]:
        """Each id as the sample map spells it. A long barcode is listed under its shorter form."""
        known = set(self.samples.index)
        spelling = respell(ids, known | self.patients)

        def listed(identifier: str) -> str:
            if identifier not in known and BARCODE.fullmatch(identifier):
                shorter = (identifier[:length] for length in (16, 15))
                return next((form for form in shorter if form in known), identifier)
            return spelling.get(identifier, identifier)

        return [listed(identifier) for identifier in ids]

    def describe(self, ids: Iterable[str]) -> pd.DataFrame:
        """The patient, type and fixation of each distinct id, whether it is listed or not."""
        ids = sorted(set(ids))
        names = self.listed_as(ids)
        found = self.samples.reindex(names)
        patients, described, fixed = (each(found[column], str) for column in found)
        columns = {
            "sample": ids,
            "patient": [p or barcode_patient(n) for p, n in zip(patients, names, strict=True)],
            "sample_type": list(map(sample_type, ids, described)),
        }
        is_ffpe = each(fixed, lambda text: level_key(text) in _YES, bool)
        return pd.DataFrame(columns, dtype="string").assign(is_ffpe=is_ffpe)

    def require_overlap(self, described: pd.DataFrame, name: str) -> None:
        if self.name and len(described) and self.patients.isdisjoint(described["patient"]):
            require_shared_ids(list(described["sample"]), name, self.samples.index, self.name)


def read_sample_map(spec: CohortSpec, locate: Locate) -> SampleMap:
    return SampleMap.of(sample_map_tables(spec, locate))


def sample_map_tables(spec: CohortSpec, locate: Locate) -> list[Rows]:
    if spec.samples:
        tables = read_rows(spec.samples, locate, "samples")
    else:
        tables = [rows for table in spec.clinical for rows in read_rows(table, locate)]
    if spec.sample_type not in (None, "none"):
        columns = [name for table in tables for name in _renamed(table.cells, spec)]
        require_column(columns, str(spec.sample_type), "The table of samples")
    return [_edited(table, spec) for table in tables]


def _edited(table: Rows, spec: CohortSpec) -> Rows:
    """With `rename` and `recode` applied to the columns that give a sample's type and fixation."""
    cells, describing = table.cells, (*TYPE_COLUMNS, *FFPE_COLUMNS)
    for old, new in spec.rename.items():
        is_describing = old.lower() in describing or new.lower() in describing
        if is_describing and (found := find_column(cells, old)) and not find_column(cells, new):
            cells = cells.rename(columns={found: new})
    for name, codes in spec.recode.items():
        if name.lower() in describing and (found := find_column(cells, name)):
            cells = cells.assign(**{found: recoded(cells[found], codes)})
    if spec.sample_type and (found := find_column(_renamed(table.cells, spec), spec.sample_type)):
        codes = spec.recode.get(find_column(spec.recode, found) or "", {})
        kinds = recoded(_renamed(table.cells, spec)[found], codes)
        cells = cells.drop(columns=find_column(cells, "sample_type") or []).assign(
            sample_type=kinds
        )
    return replace(table, cells=cells)


def _renamed(cells: pd.DataFrame, spec: CohortSpec) -> pd.DataFrame:
    return cells.rename(columns={find_column(cells, old): new for old, new in spec.rename.items()})


def describing_columns(table: Rows) -> list[str | None]:
    """The columns that give a sample's patient, type and fixation."""
    kinds = (PATIENT_COLUMNS, TYPE_COLUMNS, FFPE_COLUMNS)
    return [find_column(table.cells.columns, *names) for names in kinds]


def _listed_samples(table: Rows) -> pd.DataFrame:
    cells = table.cells
    patient, kind, fixed = describing_columns(table)
    samples = patients = table.ids
    sample = find_column(cells.columns, *SAMPLE_COLUMNS)
    if sample and sample != table.id and not table.is_samples:
        samples = as_text(cells[sample]).fillna(table.ids)
    elif patient and (sample or table.is_samples):
        patients = cells[patient].fillna(table.ids)
    is_barcode = each(samples, lambda text: bool(BARCODE.fullmatch(canonical(text))), bool)
    patients = patients.mask(is_barcode, samples)
    columns = {
        "sample": each(samples, canonical),
        "patient": each(patients, lambda text: barcode_patient(canonical(text))),
        "sample type": cells[kind] if kind else None,
        "fixation": cells[fixed] if fixed else None,
    }
    listed = pd.DataFrame(columns, cells.index, dtype=object)
    if table.is_samples:
        listed = collapse(listed, "sample", table.name)
    if not listed["sample"].is_unique:  # which row counts must not depend on the file's order
        listed = listed.sort_values(list(columns))
    return listed.set_index("sample")
