"""A GDC project's open data: STAR counts, masked somatic mutations and clinical records."""

import logging
import re
from functools import partial
from typing import Any

import httpx

from subtype_assets.ingest.remote.downloads import Downloads, RemoteFile
from subtype_assets.ingest.remote.files import CachedFile, PathPlaceholder, Snapshot, safe_name
from subtype_assets.ingest.remote.gdc_tables import Hit, clinical_table, sample_sheet, with_aliquots
from subtype_assets.ingest.remote.web import SourceError, TransientError, Web, base_url

PAGE_SIZE = 500

_WORKFLOWS = {
    "counts": ("Gene Expression Quantification", "STAR - Counts"),
    "mutations": (
        "Masked Somatic Mutation",
        "Aliquot Ensemble Somatic Variant Merging and Masking",
    ),
}
_FILE_FIELDS = (
    "file_id,file_name,md5sum,file_size,data_category,data_type,cases.submitter_id,"
    "cases.samples.submitter_id,cases.samples.tissue_type,cases.samples.tumor_descriptor,"
    "cases.samples.specimen_type,cases.samples.preservation_method,"
    "associated_entities.entity_submitter_id"
)


def collect(downloads: Downloads, project: str) -> Snapshot:
    web, base = downloads.web, base_url("SUBTYPE_GDC_URL", "https://api.gdc.cancer.gov")
    project = project.upper()
    release = web.ask(f"{base}/status", lambda reply: str(reply.json()["data_release"]))
    found = {part: _find_files(web, base, project, *kind) for part, kind in _WORKFLOWS.items()}
    query = {
        "filters": _filters({"project.project_id": project}),
        "fields": "case_id,submitter_id",
        "expand": "demographic,diagnoses,exposures,follow_ups",
    }
    cases = _search(web, f"{base}/cases", query, ("case_id", "submitter_id"))
    if not (found["counts"] and cases):
        raise SourceError(
            f"GDC lists {len(cases)} cases and {len(found['counts'])} open STAR count files for "
            f"{project}. Check the project's id, such as TCGA-LUAD."
        )
    everyone = sample_sheet(project, found["counts"] + with_aliquots(found["mutations"]))
    files = [
        downloads.keep("clinical/clinical.tsv", f"{base}/cases", clinical_table(cases)),
        downloads.keep("samples/gdc_sample_sheet.tsv", f"{base}/files", everyone),
    ]
    for part, hits in found.items():
        if hits:
            files += _download_folder(downloads, base, project, part, hits)
    cohort: dict[str, Any] = {
        "views": {"mrna": {"path": PathPlaceholder("counts"), "scale": "counts"}},
        "clinical": PathPlaceholder("clinical/clinical.tsv"),
        "samples": PathPlaceholder("samples/gdc_sample_sheet.tsv"),
        "endpoints": {"os": {"time": "os_days", "event": "os_event", "unit": "days"}},
    }
    if found["mutations"]:
        cohort["mutations"] = PathPlaceholder("mutations")
    return Snapshot(release, files, lambda: cohort)


def _find_files(web: Web, base: str, project: str, data_type: str, workflow: str) -> list[Hit]:
    conditions = {
        "cases.project.project_id": project,
        "access": "open",
        "data_type": data_type,
        "analysis.workflow_type": workflow,
    }
    query = {"filters": _filters(conditions), "fields": _FILE_FIELDS}
    needed = ("file_id", "file_name", "md5sum", "file_size", "cases")
    hits = _search(web, f"{base}/files", query, needed)
    if not all(re.fullmatch(r"[0-9a-f-]{36}", str(hit["file_id"])) for hit in hits):
        raise SourceError("GDC listed a file whose id is not a UUID. Check SUBTYPE_GDC_URL.")
    return [hit | {"file_name": safe_name(hit["file_name"])} for hit in hits]


def _download_folder(
    downloads: Downloads, base: str, project: str, part: str, hits: list[Hit]
) -> list[CachedFile]:
    """Files and their sample sheet, laid out as the portal's download is."""
    wanted = [
        RemoteFile(
            f"{part}/{hit['file_id']}/{hit['file_name']}",
            f"{base}/data/{hit['file_id']}",
            ("md5", hit["md5sum"]),
            hit["file_size"],
        )
        for hit in hits
    ]
    sheet = sample_sheet(project, hits)
    return [
        downloads.keep(f"{part}/gdc_sample_sheet.tsv", f"{base}/files", sheet),
        *downloads.all(f"{project} {part}", wanted),
    ]


def _filters(conditions: dict[str, str]) -> dict[str, Any]:
    leaves = [{"op": "in", "content": {"field": f, "value": [v]}} for f, v in conditions.items()]
    return {"op": "and", "content": leaves}


def _search(web: Web, url: str, query: dict[str, Any], needed: tuple[str, ...]) -> list[Hit]:
    """Every hit, in the order of the first needed field, which is unique."""
    hits: list[Hit] = []
    totals: set[int] = set()
    while not totals or len(hits) < max(totals):
        page = query | {"sort": f"{needed[0]}:asc", "size": PAGE_SIZE, "from": len(hits)}
        more, total = web.ask(url, partial(_read_page, len(hits), needed), page)
        hits += more
        totals.add(total)
        if len(totals) > 1 or len({hit[needed[0]] for hit in hits}) < len(hits):
            raise SourceError("GDC's listing changed between two of its pages. Try again later.")
    return hits


def _read_page(start: int, needed: tuple[str, ...], reply: httpx.Response) -> tuple[list[Hit], int]:
    answer = reply.json()
    data = answer["data"]
    if answer.get("warnings") and not start:  # as of a field that GDC has removed
        logging.getLogger(__name__).warning("GDC warns: %.300s", answer["warnings"])
    hits, total = data["hits"], int(data["pagination"]["total"])
    if not hits and start < total:
        raise TransientError(f"an empty page came after {start} of {total} records")
    if lacking := {field for field in needed for hit in hits if field not in hit}:
        raise TransientError(f"records lack {', '.join(sorted(lacking))}")
    return hits, total
