"""A GEO series matrix, with the annotation of its platform."""

import dataclasses
import gzip
import re
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from typing import Any

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import find_column
from subtype_assets.ingest.files import open_file
from subtype_assets.ingest.remote.describe import describe
from subtype_assets.ingest.remote.downloads import Downloads, RemoteFile
from subtype_assets.ingest.remote.files import CachedFile, PathPlaceholder, Snapshot
from subtype_assets.ingest.remote.web import SourceError, base_url
from subtype_assets.ingest.sample_doubts import type_column
from subtype_assets.ingest.table_files import read_cells
from subtype_assets.specs.cohort_blocks import TYPE_COLUMNS


def collect(downloads: Downloads, series: str, platform: str | None) -> Snapshot:
    base = base_url("SUBTYPE_GEO_URL", "https://ftp.ncbi.nlm.nih.gov/geo")
    series = series.upper()
    folder = f"{base}/series/{_stub(series)}/{series}/matrix/"
    name = _choose_matrix(downloads.web.ask(folder, lambda reply: reply.text), series, platform)
    matrix = downloads.get(RemoteFile(f"matrix/{name}", folder + name))
    platform_id, release = _read_header(matrix.path, series)
    if platform and platform.upper() != platform_id:
        raise InputError(f"{series} is on {platform_id} alone. Write geo:{series}.")
    annotation = _annotation(downloads, base, platform_id)
    return Snapshot(release, [matrix, annotation], lambda: _describe(matrix, annotation))


def _describe(matrix: CachedFile, annotation: CachedFile) -> dict[str, Any]:
    cohort = describe(matrix, genes=PathPlaceholder(annotation.name)) | {
        "clinical": PathPlaceholder(matrix.name)
    }
    cells = read_cells(open_file(matrix.path, matrix.name))
    column = not find_column(cells, *TYPE_COLUMNS) and type_column(cells)
    return cohort | ({"sample_type": column} if column else {})


def _stub(accession: str) -> str:
    return re.sub(r"\d{1,3}$", "nnn", accession)


def _choose_matrix(listing: str, series: str, platform: str | None) -> str:
    found = re.findall(rf"({series}(?:-(GPL\d+))?_series_matrix\.txt\.gz)", listing)
    names = {f"{series}-{on}": name for name, on in found}
    if not names:
        raise SourceError(f"GEO lists no series matrix for {series}. Check the accession.")
    if len(names) == 1:
        return found[0][0]
    if (chosen := f"{series}-{platform}".upper()) not in names:
        choices = ", ".join(f"geo:{name}" for name in sorted(names))
        raise InputError(f"{series} is on several platforms. Choose from: {choices}.")
    return names[chosen]


def _read_header(path: Path, series: str) -> tuple[str, str | None]:
    """The samples' platform, and the date of the series' last update."""
    with gzip.open(path) as file:
        header = b"".join(_header_lines(file))
        first_row = [file.readline(), file.readline()][1]
    platform = re.search(rb'^!Sample_platform_id\t"?(GPL\d+)', header, re.MULTILINE)
    if not platform or not first_row or first_row.startswith(b"!"):
        raise InputError(
            f"The series matrix of {series} holds no values, as is usual for sequencing. Give "
            "the URL of a table in the series' suppl/ folder as the source."
        )
    updated = re.search(rb'^!Series_last_update_date\t"?([\w ]+)', header, re.MULTILINE)
    return platform[1].decode(), updated[1].decode() if updated else None


def _header_lines(lines: Iterable[bytes]) -> Iterable[bytes]:
    return takewhile(lambda line: not line.startswith(b"!series_matrix_table_begin"), lines)


def _annotation(downloads: Downloads, base: str, platform: str) -> CachedFile:
    """GEO's curated annotation where there is one, otherwise the submitter's table."""
    name = f"{platform}.annot.gz"
    curated = RemoteFile(
        f"platform/{name}", f"{base}/platforms/{_stub(platform)}/{platform}/annot/{name}"
    )
    if received := downloads.first([curated]):
        return received
    page = base_url("SUBTYPE_GEO_QUERY_URL", "https://www.ncbi.nlm.nih.gov/geo/query")
    query = f"?targ=self&acc={platform}&form=text&view=full"
    ending = b"!platform_table_end"
    received = downloads.get(
        RemoteFile(f"platform/{platform}.soft", f"{page}/acc.cgi{query}", ending=ending)
    )
    return dataclasses.replace(received, url=received.url + query)
