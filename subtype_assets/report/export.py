"""A study's figures and tables as files for a paper."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from subtype_assets.report.adam import NAME, calls_dataset, write_transport
from subtype_assets.report.blocks import figures_in
from subtype_assets.report.drawers import render_all
from subtype_assets.report.fates import fates_of
from subtype_assets.report.page import sections_of
from subtype_assets.report.results import Results
from subtype_assets.report.spreadsheets import as_text, write_workbook
from subtype_assets.report.word import write_word_tables
from subtype_assets.store.files import publish, publishing
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Manifest

_FORMATS = ("svg", "pdf", "png")
_CONTENTS = "contents.txt"
_OWN_FILE = re.compile(
    r"(figures|tables)/[\w-]+\.(svg|pdf|png|csv)|labels\.h5ad|adam/[\w-]+/\w+\.xpt"
)


def export_study(
    manifest: Manifest,
    objects: Objects,
    folder: Path,
    source: str,
    shown_rows: Callable[[pd.DataFrame], pd.DataFrame] = lambda table: table,
) -> list[Path]:
    """Write one commit's files, and remove those that an earlier export left beside them.

    `source` names the commit's run or release, in the files that are made for filing.
    """
    results = Results.committed(manifest, objects)
    names: list[str] = []
    listed = folder / _CONTENTS
    folder.mkdir(parents=True, exist_ok=True)

    def path(name: str) -> Path:
        names.append(name)
        with listed.open("a") as file:  # so that an erasure knows the file, even after a kill
            print(name, file=file)
        return folder / name

    sections = list(sections_of(results.shown()))
    figures = figures_in([block for section in sections for block in section.blocks])
    figures = [replace(figure, data=figure.unpooled or figure.data) for figure in figures]
    images = render_all(figures, *_FORMATS)

    shown = {n: pieces for n, pieces in sorted(manifest.tables.items()) if pieces[0].is_view}
    tables = {name: shown_rows(results.table(name)) for name in shown if results.has(name)}
    for name, table in tables.items():
        publish(path(f"tables/{name}.csv"), as_text(table).to_csv(index=False).encode())
    with publishing(path("tables.xlsx")) as partial:
        write_workbook(partial, tables, {name: shown[name][0].row for name in tables})
    if results.has("labels") or results.has("assignments"):
        with publishing(path("labels.h5ad")) as partial:
            _write_anndata(results, tables, partial)
    with publishing(path("tables.docx")) as partial:
        write_word_tables(partial, results.shown(), sections, source)
    for cohort, fates in shown_rows(fates_of(results.shown())).groupby("cohort"):
        clinical = _clinical(manifest, objects, str(cohort))
        with publishing(path(f"adam/{cohort}/{NAME.lower()}.xpt")) as partial:
            write_transport(partial, calls_dataset(results.shown(), fates, clinical, source))

    for figure, formats in zip(figures, images, strict=True):
        for kind, image in zip(_FORMATS, formats, strict=True):
            publish(path(f"figures/{figure.name}.{kind}"), image)
    captions = "".join(f"{figure.name}: {figure.caption}\n" for figure in figures)
    publish(path("figures/captions.txt"), captions.encode())

    for name in set(listed.read_text().split()) - set(names):
        if _OWN_FILE.fullmatch(name):
            (folder / name).unlink(missing_ok=True)
    publish(listed, "".join(f"{name}\n" for name in names).encode())
    return [folder / name for name in names]


def _clinical(manifest: Manifest, objects: Objects, cohort: str) -> pd.DataFrame:
    made = manifest.artefacts.get(f"cohorts/{cohort}/clinical")
    return objects.frame(made.tables["clinical"].hash) if made else pd.DataFrame({"patient": []})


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
    colours = {"subtype_colors": list(results.colours.values())}
    anndata.AnnData(obs=calls.set_axis(index.to_numpy()), uns=colours).write_h5ad(path)
