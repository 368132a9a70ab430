"""Bring a folder up to date with a remote source."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
from filelock import FileLock
from rich.console import Console
from rich.progress import DownloadColumn, Progress

from subtype_assets.errors import InputError
from subtype_assets.ingest.remote import gdc, geo, single_file, xena
from subtype_assets.ingest.remote.delivery import Delivery, without_secrets
from subtype_assets.ingest.remote.downloads import Downloads, RemoteFile
from subtype_assets.ingest.remote.files import Snapshot
from subtype_assets.ingest.remote.publish import CACHE, publish
from subtype_assets.ingest.remote.web import TIMEOUT, SourceError, Web

# A pattern's groups are the arguments of its function.
_SOURCES: dict[str, Callable[..., Snapshot]] = {
    r"gdc:(\w[\w.-]*)": gdc.collect,
    r"cbioportal:(\w[\w.-]*)": single_file.collect_cbioportal,
    r"xena:([a-z0-9-]+)((?:/\w[\w.+-]*)+)": xena.collect,
    r"geo:(GSE\d+)(?:-(GPL\d+))?": geo.collect,
    r"(https?://[^\s#]+)(?:#(md5|sha256)=([0-9a-f]+))?": single_file.collect_url,
}


def fetch(source: str, folder: Path, progress: bool = True) -> Delivery:
    """Download what is new, and make it the folder's current delivery.

    If anything fails the delivery stays as it was, and the next call carries on from the bytes that
    came.

    Parameters
    ----------
    source
        gdc:PROJECT, cbioportal:STUDY, xena:HUB/DATASET, geo:GSE12345 or a URL.
    folder
        It belongs to this one source.
    progress
        Draw bars on stderr, if it is a terminal.

    Returns
    -------
    Delivery
        Its `files`, the provider's `release`, the keys of a `cohort`, and whether it `is_changed`.

    Examples
    --------
    >>> from http.server import HTTPServer, SimpleHTTPRequestHandler
    >>> from threading import Thread
    >>> with HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:  # serves this folder
    ...     Thread(target=server.serve_forever, daemon=True).start()
    ...     delivery = fetch(f"http://127.0.0.1:{server.server_port}/mrna.csv", Path("fetched"))
    ...     server.shutdown()
    >>> delivery.is_changed, current_delivery(Path("fetched")) == delivery
    (True, True)
    """
    collect, arguments = _parse(source)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "fetch.lock"), _downloads(folder / CACHE, progress) as downloads:
            return publish(source, collect(downloads, *arguments), folder)
    except (SourceError, OSError) as error:
        raise SourceError(
            f"Could not fetch {without_secrets(source)}; any earlier download is intact. {error}"
        ) from None


def fetch_file(url: str, folder: Path) -> Path:
    """Download one file into a folder, under the name that it has in its address."""
    name = url.rpartition("/")[2]
    with _downloads(folder, progress=True) as downloads:
        return downloads.get(RemoteFile(name, url)).path.replace(folder / name)


@contextmanager
def _downloads(cache: Path, progress: bool) -> Iterator[Downloads]:
    console = Console(stderr=True)
    bars = Progress(
        *Progress.get_default_columns(),
        DownloadColumn(),
        console=console,
        transient=True,
        disable=not (progress and console.is_terminal),
    )
    with httpx.Client(timeout=TIMEOUT, follow_redirects=True) as client, bars:
        yield Downloads(Web(client), cache, bars)


def _parse(source: str) -> tuple[Callable[..., Snapshot], tuple[str | None, ...]]:
    for pattern, collect in _SOURCES.items():
        if (match := re.fullmatch(pattern, source, re.IGNORECASE)) and _is_well_formed(source):
            return collect, match.groups()
    # The text is not repeated, since a mistyped URL may hold a password.
    raise InputError(
        "The source is not in a known form. Write gdc:PROJECT, cbioportal:STUDY, "
        "xena:HUB/DATASET, geo:GSE12345 or an http(s) URL."
    )


def _is_well_formed(source: str) -> bool:
    try:
        return not urlsplit(source).scheme.startswith("http") or bool(httpx.URL(source).host)
    except (ValueError, httpx.InvalidURL):
        return False
