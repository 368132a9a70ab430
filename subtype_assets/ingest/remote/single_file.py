"""Sources that are one file: a plain URL, and a study archive from cBioPortal's datahub."""

from functools import partial
from urllib.parse import unquote, urlsplit

from subtype_assets.ingest.remote.describe import describe
from subtype_assets.ingest.remote.downloads import Downloads, RemoteFile
from subtype_assets.ingest.remote.files import Snapshot, safe_name
from subtype_assets.ingest.remote.web import base_url


def collect_url(
    downloads: Downloads, url: str, algorithm: str | None = None, stated: str = ""
) -> Snapshot:
    name = safe_name(unquote(urlsplit(url).path.rpartition("/")[2]))
    checksum = (algorithm.lower(), stated.lower()) if algorithm else None
    file = downloads.get(RemoteFile(f"data/{name}", url, checksum))
    return Snapshot(file.modified, [file], partial(describe, file))


def collect_cbioportal(downloads: Downloads, study: str) -> Snapshot:
    base = base_url("SUBTYPE_CBIOPORTAL_URL", "https://datahub.assets.cbioportal.org")
    return collect_url(downloads, f"{base}/{study}.tar.gz")
