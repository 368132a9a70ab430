"""Sources that are one file: a plain URL, and a study archive from cBioPortal's datahub."""

from functools import partial
from urllib.parse import unquote, urlsplit

from subtype_assets.ingest.remote.describe import describe
from subtype_assets.ingest.remote.downloads import Downloads, Wanted
from subtype_assets.ingest.remote.files import Shipment, safe_name
from subtype_assets.ingest.remote.web import base_url


def collect_url(
    downloads: Downloads, url: str, algorithm: str | None = None, stated: str = ""
) -> Shipment:
    name = safe_name(unquote(urlsplit(url).path.rpartition("/")[2]))
    checksum = (algorithm.lower(), stated.lower()) if algorithm else None
    file = downloads.get(Wanted(f"data/{name}", url, checksum))
    return Shipment(file.modified, [file], partial(describe, file))


def collect_cbioportal(downloads: Downloads, study: str) -> Shipment:
    base = base_url("SUBTYPE_CBIOPORTAL_URL", "https://datahub.assets.cbioportal.org")
    return collect_url(downloads, f"{base}/{study}.tar.gz")
