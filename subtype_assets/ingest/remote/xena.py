"""A matrix from a UCSC Xena hub, with the tables that the hub keeps for its cohort."""

import json
import re
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from subtype_assets.ingest.files import File, open_file, parsing
from subtype_assets.ingest.remote.describe import find_endpoints
from subtype_assets.ingest.remote.downloads import Downloads, RemoteFile
from subtype_assets.ingest.remote.files import CachedFile, PathPlaceholder, Snapshot, safe_name
from subtype_assets.ingest.remote.web import SourceError, base_url

# Matched against a dataset's name and stated unit, in this order. Expression comes logged.
_KINDS = (
    (r"beta|methylation", "methylation", "beta"),
    (r"gistic|copy.?number|cnv", "copy_number", "numeric"),
    (r"mirna|mirs", "mirna", "log2"),
    (r"rppa|prote(in|ome)", "protein", "numeric"),
    (r"percentile", "mrna", "numeric"),
    (r"(star|htseq)_counts|expected_count(\.txt|\.tsv)?( |$)|log2\(count\+1\)", "mrna", "counts"),
    (r"log2|star_|htseq_|hiseqv2|rnaseqv2|rsem_gene", "mrna", "log2"),
)
_ROWS_AT_ONCE = 5000


def collect(downloads: Downloads, hub: str, path: str) -> Snapshot:
    hub, dataset = hub.lower(), path.lstrip("/").removesuffix(".gz")
    base = base_url("SUBTYPE_XENA_URL", "https://{hub}.xenahubs.net").replace("{hub}", hub)

    def get(part: str, names: list[str]) -> CachedFile | None:
        # Unquoted, the plus signs in some datasets' names would be read as spaces.
        return downloads.first(
            [
                RemoteFile(f"{part}/{safe_name(name)}", f"{base}/download/{quote(name)}")
                for name in names
            ]
        )

    matrix = get("matrix", [f"{dataset}.gz", dataset])
    if not matrix:
        raise SourceError(
            f'The hub "{hub}" has no dataset "{dataset}". Copy the "dataset ID" from its Xena page.'
        )
    names = _companions(hub, dataset) | {"metadata": [f"{dataset}.json"]}
    parts = {part: file for part in names if (file := get(part, names[part]))} | {"matrix": matrix}
    metadata = _read_metadata(parts["metadata"]) if "metadata" in parts else {}
    view, scale = _kind(f"{dataset} {metadata.get('unit', '')}")
    if scale == "counts":
        parts["counts"] = downloads.derive("counts/counts.parquet", matrix, _write_counts)
    release = metadata.get("version") or matrix.modified
    return Snapshot(release, list(parts.values()), lambda: _describe(parts, view, scale))


def _companions(hub: str, dataset: str) -> dict[str, list[str]]:
    """The names under which the hub may keep each table; newer names first."""
    names = {}
    if hub == "gdc":
        project = re.split(r"\.(?!\d)", dataset)[0]  # BEATAML1.0-COHORT has a dot of its own.
        kinds = ("clinical", "GDC_phenotype", "basic_phenotype")
        names["phenotype"] = [f"{project}.{kind}.tsv.gz" for kind in kinds]
        names["survival"] = [f"{project}.survival.tsv.gz", f"{project}.survival.tsv"]
        if ".star_" in dataset:
            names["genes"] = ["gencode.v36.annotation.gtf.gene.probemap"]
        elif ".htseq_" in dataset:
            names["genes"] = ["gencode.v22.annotation.gene.probeMap"]
    elif hub == "tcga" and (match := re.match(r"TCGA\.(\w+)\.sampleMap/", dataset)):
        names["phenotype"] = [f"{match[0]}{match[1]}_clinicalMatrix"]
        names["survival"] = [f"survival/{match[1]}_survival.txt"]
    elif hub == "pancanatlas":
        names["survival"] = ["Survival_SupplementalTable_S1_20171025_xena_sp"]
    elif hub == "toil" and dataset.startswith("tcga_"):
        names["survival"] = ["TCGA_survival_data"]
        if "_gene_" in dataset:
            names["genes"] = ["probeMap/gencode.v23.annotation.gene.probemap"]
    return names


def _read_metadata(sidecar: CachedFile) -> dict[str, str]:
    try:
        return {key: str(value) for key, value in json.loads(sidecar.path.read_bytes()).items()}
    except (ValueError, AttributeError):
        raise SourceError(f"{sidecar.url} is not a JSON object. Try again later.") from None


def _kind(description: str) -> tuple[str, str]:
    for pattern, view, scale in _KINDS:
        if re.search(pattern, description, re.IGNORECASE):
            return view, scale
    return "values", "numeric"


def _write_counts(logged: File, target: Path) -> None:
    """Undo log2(count + 1). Taken as logs, these values would cluster by sequencing depth."""
    with logged.open() as stream, parsing(logged, "Xena matrix"):
        blocks = pd.read_csv(stream, sep="\t", index_col=0, chunksize=_ROWS_AT_ONCE)
        counts = (np.rint(np.exp2(block) - 1).astype(np.float32).reset_index() for block in blocks)
        tables = (pa.Table.from_pandas(block, preserve_index=False) for block in counts)
        first = next(tables)
        with pq.ParquetWriter(target, first.schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table)


def _describe(parts: dict[str, CachedFile], view: str, scale: str) -> dict[str, Any]:
    paths = {part: PathPlaceholder(file.name) for part, file in parts.items()}
    matrix = paths.get("counts", paths["matrix"])
    keys = {"path": matrix, "scale": scale, "orientation": "features_in_rows"}
    if "genes" in paths:
        keys["genes"] = {"path": paths["genes"], "symbol": "gene"}
    cohort: dict[str, Any] = {"views": {view: keys}}
    if clinical := paths.get("phenotype") or paths.get("survival"):
        cohort["clinical"] = clinical
    if survival := parts.get("survival"):
        table = open_file(survival.path, survival.name)
        own = {"path": paths["survival"], "unit": "days"}
        cohort["endpoints"] = find_endpoints(table, "{}.time", "{}", **own)
    return cohort
