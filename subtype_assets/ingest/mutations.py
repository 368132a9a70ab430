"""Non-silent mutations, and the samples in which their absence means wild type."""

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import each
from subtype_assets.ingest.files import File, Folder, Locate, Notes, open_file, open_path, warn
from subtype_assets.ingest.gene_sets import read_names
from subtype_assets.ingest.ids import (
    BARCODE,
    PATIENT_COLUMNS,
    SAMPLE_COLUMNS,
    canonical,
    require_shared_ids,
)
from subtype_assets.ingest.portals import cbioportal, gdc, maf
from subtype_assets.ingest.sample_map import SampleMap
from subtype_assets.ingest.samples import type_rank
from subtype_assets.ingest.sources import read_rows, select_rows
from subtype_assets.ingest.table_files import read_cells
from subtype_assets.specs.cohort_blocks import Mutations, TableSpec

MafFile = tuple[File, pd.DataFrame, set[str]]


def read_calls(
    settings: Mutations, locate: Locate, sample_map: SampleMap, notes: Notes
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Calls and sequenced samples. A patient's primary tumour displaces their other samples."""
    source = open_path(locate(settings.path), settings.path)
    read = [(file, *_read_file(file, settings)) for file in _files(source)]
    if isinstance(source, Folder) and gdc.sample_files(source):
        read = _as_in_sheet(read, source, sample_map)
        sheet = SampleMap.of(read_rows(TableSpec(path=settings.path), locate, "samples"))
        sample_map = sample_map.with_samples(sheet)
    calls = pd.concat([calls for _, calls, _ in read])
    sequenced = {sample for _, _, samples in read for sample in samples}
    panels: dict[str, str] = {}
    if isinstance(source, Folder) and cbioportal.is_study(source):
        sequenced |= cbioportal.sequenced_samples(source)
        panels = _panel_genes(source, calls, notes)
        if not sample_map.name and cbioportal.sample_files(source):
            sample_map = SampleMap.of(read_rows(TableSpec(path=settings.path), locate, "samples"))
    if settings.sequenced:
        listed = _read_list(open_file(locate(settings.sequenced), settings.sequenced))
        if sequenced:
            called, named = (
                list(sample_map.describe(ids)["patient"]) for ids in (sequenced, listed)
            )
            require_shared_ids(called, source.name, named, settings.sequenced)
        sequenced |= listed

    samples = sample_map.describe(sequenced)
    sample_map.require_overlap(samples, source.name)
    rank = pd.Series(
        each(samples["sample_type"].replace("unspecified", "tumour"), type_rank, float)
    )
    samples = samples[rank == rank.groupby(samples["patient"]).transform("min")]
    samples = samples[["sample", "patient"]].reset_index(drop=True)
    altering = maf.non_silent(calls, source.name, settings.non_silent, settings.silent)
    kept = samples.merge(altering.astype("string"), on="sample")
    if count := int(calls["classification"].isna().sum()):
        warn(notes, f"{source.name}: {count:,} calls have no class, and are left out.")
    notes["silent, repeated or displaced calls left out"] = len(calls) - len(kept)
    notes["samples displaced by a primary tumour"] = len(sequenced) - len(samples)
    genes = samples["sample"].map(panels).astype("string")
    return kept.sort_values(list(kept), ignore_index=True), samples.assign(panel_genes=genes)


def _files(source: File | Folder) -> list[File]:
    if isinstance(source, File):
        return [source]
    if files := (cbioportal if cbioportal.is_study(source) else gdc).mutation_files(source):
        return files
    raise InputError(f"{source.name} holds no MAF. Name the file of mutations.")


def _read_file(file: File, settings: Mutations) -> tuple[pd.DataFrame, set[str]]:
    calls, sequenced = maf.read_maf(file, settings.sheet, settings.id)
    if settings.rows:  # A sample whose calls are all filtered out was still sequenced.
        cells = select_rows(read_cells(file, settings.sheet), settings, file.name)
        calls = maf.from_cells(cells, settings.id, file.name)
    return calls, sequenced


def _read_list(file: File) -> set[str]:
    """Samples from a cBioPortal case list, or from a plain list."""
    headings = (*SAMPLE_COLUMNS, *PATIENT_COLUMNS, maf.COLUMNS["sample"])
    listed = cbioportal.read_fields(file).get("case_list_ids", "").split()
    return set(map(canonical, listed or read_names(file, headings)))


def _as_in_sheet(read: list[MafFile], folder: Folder, sample_map: SampleMap) -> list[MafFile]:
    """Outside TCGA a MAF names an aliquot, and an empty one nobody. The sheet says whose it is."""
    sheet = gdc.sheet_files(read_cells(gdc.sample_files(folder)[0]))
    sample_of = dict(zip(sheet["file_name"].str.removesuffix(".gz"), sheet["sample"], strict=True))
    found: list[MafFile] = []
    for file, calls, ids in read:
        sample = sample_of.get(file.base.removesuffix(".gz"), "")
        is_known = any(i in sample_map.samples.index or BARCODE.fullmatch(i) for i in ids)
        is_renamed = sample and len(ids) <= 1 and not is_known
        found.append(
            (file, calls.assign(sample=sample), {sample}) if is_renamed else (file, calls, ids)
        )
    return found


def _panel_genes(study: Folder, calls: pd.DataFrame, notes: Notes) -> dict[str, str]:
    """The genes of each sample's panel. All that is known of one without a list is its calls."""
    panel_of, genes = cbioportal.sample_panels(study), cbioportal.panel_genes(study)
    if unknown := sorted(set(panel_of.values()) - genes.keys()):
        placed = calls.assign(panel=calls["sample"].map(panel_of)).dropna(subset="gene")
        called = placed.groupby("panel")["gene"].unique()
        genes |= {panel: " ".join(sorted(called.get(panel, ()))) for panel in unknown}
        warn(
            notes,
            f"{study.name}: the gene panels {', '.join(unknown)} are named but not described. Only "
            "genes with a call on a panel are taken as covered by it. Put each panel's "
            "data_gene_panel_*.txt into the study's folder.",
        )
    return {sample: genes[panel] for sample, panel in panel_of.items()}
