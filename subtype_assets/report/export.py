"""A study's figures and tables as files for a paper."""

import re
from pathlib import Path

import pandas as pd

from subtype_assets.report.adam import NAME, calls_dataset, write_transport
from subtype_assets.report.blocks import figures_in, named_listings
from subtype_assets.report.drawing import for_print
from subtype_assets.report.fates import fates_of
from subtype_assets.report.page import figures_of, sections_of
from subtype_assets.report.parallel import render_all
from subtype_assets.report.patients import LakeContext, Patients
from subtype_assets.report.requested import exported
from subtype_assets.report.results import Results
from subtype_assets.report.spreadsheets import as_text, write_workbook
from subtype_assets.report.word import write_word_tables
from subtype_assets.store.files import publish, publishing
from subtype_assets.store.records import Manifest

_FORMATS = ("svg", "pdf", "png")
_CONTENTS = "contents.txt"
_OWN_FILE = re.compile(
    r"(figures|tables)/[\w-]+\.(svg|pdf|png|csv)|labels\.h5ad|adam/[\w-]+/\w+\.xpt"
)


def export_study(
    manifest: Manifest, results: Results, lake: LakeContext, folder: Path, source: str
) -> list[Path]:
    """Write one commit's files, and remove those that an earlier export left beside them.

    `source` names the commit's run or release, in the files that are made for filing.
    """
    names: list[str] = []
    listed = folder / _CONTENTS
    folder.mkdir(parents=True, exist_ok=True)

    def path(name: str) -> Path:
        names.append(name)
        with listed.open("a") as file:  # so that an erasure knows the file, even after a kill
            print(name, file=file)
        return folder / name

    sections = list(sections_of(results.shown()))
    blocks = [block for section in sections for block in section.blocks]
    own = figures_of(results.shown(), lake.shown_rows) if lake.is_behind else figures_in(blocks)
    figures = [*own, *exported(Patients(results.shown(), lake))]
    figures = [for_print(figure, results.look) for figure in figures]
    images = render_all(figures, *_FORMATS)  # other processes draw while this one writes tables

    shown = {n: pieces for n, pieces in sorted(manifest.tables.items()) if pieces[0].is_view}
    tables = {name: lake.shown_rows(results.table(name)) for name in shown if results.has(name)}
    rows = {name: shown[name][0].row for name in tables}
    for listing in named_listings(blocks):
        tables.setdefault(str(listing.name), listing.frame)
        rows.setdefault(str(listing.name), listing.caption)
    for name, table in tables.items():
        publish(
            path(f"tables/{name}.csv"), as_text(table).to_csv(index=False).encode(), is_private=True
        )
    with publishing(path("tables.xlsx"), is_private=True) as partial:
        write_workbook(partial, tables, rows)
    if results.has("labels") or results.has("assignments"):
        with publishing(path("labels.h5ad"), is_private=True) as partial:
            _write_anndata(results, tables, partial)
    with publishing(path("tables.docx"), is_private=True) as partial:
        write_word_tables(partial, results.shown(), sections, source)
    for cohort, fates in lake.shown_rows(fates_of(results.shown())).groupby("cohort"):
        clinical = lake.cohort_table(str(cohort), "clinical")
        clinical = clinical if len(clinical) else pd.DataFrame({"patient": []})
        with publishing(path(f"adam/{cohort}/{NAME.lower()}.xpt"), is_private=True) as partial:
            write_transport(partial, calls_dataset(results.shown(), fates, clinical, source))

    for figure, formats in zip(figures, images, strict=True):
        for kind, image in zip(_FORMATS, formats, strict=True):
            publish(path(f"figures/{figure.name}.{kind}"), image, is_private=True)
    captions = "".join(f"{figure.name}: {figure.caption}\n" for figure in figures)
    publish(path("figures/captions.txt"), captions.encode())

    for name in set(listed.read_text().split()) - set(names):
        if _OWN_FILE.fullmatch(name):
            (folder / name).unlink(missing_ok=True)
    publish(listed, "".join(f"{name}\n" for name in names).encode())
    return [folder / name for name in names]


def _write_anndata(results: Results, tables: dict[str, pd.DataFrame], path: Path) -> None:
    """An AnnData with only `obs`, indexed by sample where that is known, to join to one's own."""
    import anndata

    calls = pd.concat(tables[name] for name in ("labels", "assignments") if name in tables)
    calls = calls.drop_duplicates(["cohort", "patient"])
    calls = calls[
        ["cohort", "patient", "subtype", *calls.columns.intersection(["name"]), "confidence"]
    ]
    index = calls["patient"]
    if results.has("samples_used"):
        used = results.table("samples_used").query("role != 'reference'")
        calls = calls.merge(used[["cohort", "patient", "sample"]].drop_duplicates(), how="left")
        index = calls.pop("sample").fillna(calls["patient"])
    index = index.mask(index.duplicated(keep=False), calls["cohort"] + "/" + index)
    calls["subtype"] = pd.Categorical(calls["subtype"], results.groups)
    colours = {"subtype_colors": list(results.shown().colours.values())}
    anndata.AnnData(obs=calls.set_axis(index.to_numpy()), uns=colours).write_h5ad(path)
