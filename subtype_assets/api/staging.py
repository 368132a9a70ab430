"""What `add` is given that is not yet one file or folder: objects in memory, and loose files."""

import re
import shutil
from pathlib import Path
from typing import Any

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.files import File, open_path
from subtype_assets.ingest.formats import grids, per_sample
from subtype_assets.ingest.ids import is_named_like_ids
from subtype_assets.ingest.layout import layout_of

_GDC_PARTS = {
    "gdc_download": (r"gdc_download.*\.tar(\.gz)?", r".*sample_sheet.*\.tsv"),
    "gdc_clinical": (r"clinical\.tsv", r"follow_up\.tsv"),
}


def save(data: Any, stem: Path) -> Path:
    """Write a frame, an AnnData or a MuData object, and give its file."""
    if isinstance(data, pd.DataFrame | pd.Series):
        path = stem.with_suffix(".parquet")
        _plain(pd.DataFrame(data), stem.name).to_parquet(path, index=False)
        return path
    for kind, suffix in (("write_h5mu", ".h5mu"), ("write_h5ad", ".h5ad")):
        if hasattr(data, kind):  # Writing turns the object's own text columns into categories.
            getattr(data.copy(), kind)(stem.with_suffix(suffix))
            return stem.with_suffix(suffix)
    raise InputError(
        f"A {type(data).__name__} cannot be added. Give a path, DataFrame, AnnData or MuData."
    )


def gather(paths: list[Path], folder: Path) -> dict[Path, Path]:
    """Link files that are read together into a subfolder each, and give each file's subfolder.

    The YAML then names no file that is named after a patient.
    """
    groups: dict[str, dict[str, Path]] = {}
    for group, forms in _GDC_PARTS.items():
        parts = [[p for p in paths if re.fullmatch(form, p.name)] for form in forms]
        if all(len(part) == 1 for part in parts):
            groups[group] = {path.name: path for [path] in parts}
    if len(paths) > 1 and len(samples := list(filter(_is_one_sample, paths))) > 1:
        groups["samples"] = {f"{per_sample.sample_name(p.as_posix())}.txt": p for p in samples}
        if len(groups["samples"]) < len(samples):
            raise InputError("Two of the files are named after one sample. Give one for each.")
    for group, links in groups.items():
        (folder / group).mkdir()
        for name, path in links.items():
            (folder / group / name).symlink_to(path)
    return {path: folder / group for group, links in groups.items() for path in links.values()}


def keep(staged: Path, folder: Path) -> None:
    """Move what was staged to where the YAML says it is, in place of what an earlier `add` left."""
    for path in list(staged.iterdir()):
        folder.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            shutil.rmtree(folder / path.name, ignore_errors=True)
        shutil.move(path, folder / path.name)


def _is_one_sample(path: Path) -> bool:
    if not path.is_file() or path.name.lower().endswith((".zip", ".tar", ".tar.gz", ".tgz")):
        return False
    file = open_path(path)
    if not isinstance(file, File) or file.suffix not in per_sample.TEXT or grids.is_grid(file):
        return False
    return per_sample.sample_layout(layout_of(file), among_many=True) is not None


def _plain(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """With its index as a column, unless that only numbers rows which a column names."""
    frame = frame.rename(columns=str)
    if frame.empty or frame.columns.nlevels > 1 or not frame.columns.is_unique:
        raise InputError(
            f"The frame {name} needs some rows, and one distinct name for each column."
        )
    is_numbered = frame.index.names == [None] and frame.index.dtype.kind in "iu"
    has_ids = is_named_like_ids(frame.columns[0]) or any(t.kind == "O" for t in frame.dtypes)
    if frame.index.name not in frame and not (is_numbered and has_ids):
        frame = frame.reset_index(names=[n or " " * k for k, n in enumerate(frame.index.names)])
    texts = {column: "string" for column, kind in frame.dtypes.items() if kind.kind == "O"}
    return frame.astype(texts) if texts else frame
