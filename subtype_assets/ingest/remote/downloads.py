"""Verified, resumable downloads into a cache that outlives a failed fetch.

An address has up to four files there: KEY, KEY.part, and a `.json` note beside each.
"""

import gzip
import hashlib
import json
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

import httpx
from rich.progress import Progress, TaskID

from subtype_assets.ingest.files import File, open_file
from subtype_assets.ingest.remote.delivery import address_key, without_secrets
from subtype_assets.ingest.remote.files import CachedFile, digest, write_if_different
from subtype_assets.ingest.remote.web import AbsentError, TransientError, Web

PARALLEL_DOWNLOADS = 4

_GZIP_SUFFIXES = (".gz", ".tgz")
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


@dataclass(frozen=True)
class RemoteFile:
    """A file to get, and what is known of it beforehand.

    `checksum` is an algorithm and a digest. `ending` is the last line of a file that is generated
    on request, where nothing else shows that it is whole.
    """

    name: str
    url: str
    checksum: tuple[str, str] | None = None
    size: int | None = None
    ending: bytes | None = None


class Downloads:
    def __init__(self, web: Web, cache: Path, progress: Progress) -> None:
        self.web = web
        self.cache = cache
        self.progress = progress
        cache.mkdir(parents=True, exist_ok=True)

    def get(self, wanted: RemoteFile) -> CachedFile:
        """The file as it is now on the server; its bytes are sent only if they are new."""
        path = self.cache / address_key(wanted.url)
        note = _intact_note(path)
        if wanted.checksum and note.get("checksum") != ":".join(wanted.checksum):
            note = {}
        if not (wanted.checksum and note):
            bar = self.progress.add_task(Path(wanted.name).name[:40], total=wanted.size)
            try:
                note = self.web.retry(wanted.url, lambda: self._attempt(wanted, path, note, bar))
            finally:
                self.progress.remove_task(bar)
        url = without_secrets(wanted.url)
        return CachedFile(wanted.name, url, path, note["sha256"], note.get("Last-Modified"))

    def first(self, choices: Sequence[RemoteFile]) -> CachedFile | None:
        """The first of these that the server has."""
        for wanted in choices:
            try:
                return self.get(wanted)
            except AbsentError:
                continue
        return None

    def all(self, title: str, wanted: Sequence[RemoteFile]) -> list[CachedFile]:
        """Every file, a few at a time. The first failure stops the rest."""
        bar = self.progress.add_task(title, total=sum(file.size or 0 for file in wanted))
        with ThreadPoolExecutor(PARALLEL_DOWNLOADS) as pool:
            jobs = {pool.submit(self.get, file): file for file in wanted}
            try:
                for job in as_completed(jobs):
                    job.result()
                    self.progress.advance(bar, jobs[job].size or 0)
            except BaseException:
                self.web.cancelled.set()
                pool.shutdown(cancel_futures=True)
                raise
        return [job.result() for job in jobs]

    def keep(self, name: str, url: str, content: bytes) -> CachedFile:
        """A file that was made here from the replies of `url`."""
        sha256 = hashlib.sha256(content).hexdigest()
        write_if_different(self.cache / sha256, content)
        return CachedFile(name, without_secrets(url), self.cache / sha256, sha256)

    def derive(
        self, name: str, origin: CachedFile, write: Callable[[File, Path], None]
    ) -> CachedFile:
        """A file that `write` makes from another, once for each version of that other."""
        path = self.cache / address_key(f"{origin.sha256}/{name}")
        if not (note := _intact_note(path)):
            write(open_file(origin.path, origin.name), path.with_suffix(".part"))
            path.with_suffix(".part").replace(path)
            _write_note(path, note := {"sha256": digest(path)})
        return CachedFile(name, origin.url, path, note["sha256"])

    def _attempt(
        self, wanted: RemoteFile, path: Path, held: dict[str, str], bar: TaskID
    ) -> dict[str, str]:
        part = path.with_suffix(".part")
        offset, headers = _resume(wanted, part)
        headers |= {ask: held[told] for told, ask in _CONDITIONS.items() if told in held}
        with self.web.open("GET", wanted.url, headers=headers) as response:
            if response.status_code == 304 and held:
                return held
            self._receive(wanted, response, part, offset, bar)
        if fault := _fault(wanted, part):
            _discard(part)
            raise TransientError(fault)
        note = _read_note(part) | {"sha256": digest(part)}
        if note["sha256"] != held.get("sha256"):
            part.replace(path)
        _write_note(path, note)
        _discard(part)
        return note

    def _receive(
        self, wanted: RemoteFile, response: httpx.Response, part: Path, offset: int, bar: TaskID
    ) -> None:
        if response.headers.get("Content-Type", "").startswith("text/html") and response.is_success:
            raise TransientError("the reply is a web page, not a data file")
        span = response.headers.get("Content-Range", "")
        if response.status_code == 200:
            offset = 0
            _discard(part)
            _write_note(part, _describe(wanted, response))
        elif not (offset and response.status_code == 206 and span.startswith(f"bytes {offset}-")):
            _discard(part)
            raise TransientError(f"HTTP {response.status_code} does not carry the bytes asked for")
        if (length := response.headers.get("Content-Length", "")).isdecimal():
            self.progress.update(bar, total=offset + int(length), completed=offset)
        chunks = response.iter_bytes() if _is_packed(wanted, response) else response.iter_raw()
        with part.open("ab") as file:
            for chunk in chunks:
                self.web.pause(0)
                file.write(chunk)
                self.progress.advance(bar, len(chunk))
        if (total := span.rpartition("/")[2]).isdecimal() and part.stat().st_size < int(total):
            raise TransientError("only part of the file came")


def _is_packed(wanted: RemoteFile, response: httpx.Response) -> bool:
    """Whether the server compressed the body for transport; some say so of any .gz file."""
    return "Content-Encoding" in response.headers and not wanted.name.endswith(_GZIP_SUFFIXES)


def _describe(wanted: RemoteFile, response: httpx.Response) -> dict[str, str]:
    """What identifies this version of the file."""
    note = {key: response.headers[key] for key in _CONDITIONS if key in response.headers}
    if wanted.checksum:
        note["checksum"] = ":".join(wanted.checksum)
    return note | ({"packed": "yes"} if _is_packed(wanted, response) else {})


def _resume(wanted: RemoteFile, part: Path) -> tuple[int, dict[str, str]]:
    """Where to carry on, provided that two versions of the file cannot be spliced unnoticed."""
    note, headers = _read_note(part), {"Accept-Encoding": "identity"}
    if not note or "packed" in note:
        return 0, headers
    if not wanted.checksum:
        version = note.get("ETag") or note.get("Last-Modified")
        if not version or version.startswith("W/"):
            return 0, headers
        headers["If-Range"] = version
    offset = part.stat().st_size
    return offset, headers | ({"Range": f"bytes={offset}-"} if offset else {})


def _fault(wanted: RemoteFile, path: Path) -> str | None:
    size = path.stat().st_size
    if size == 0:
        return "the file is empty"
    if wanted.size is not None and size != wanted.size:
        return f"the file has {size:,} bytes, not {wanted.size:,}"
    if wanted.ending and wanted.ending not in path.read_bytes()[-100:]:
        return f"the file does not end with {wanted.ending.decode()}"
    if wanted.checksum:
        algorithm, stated = wanted.checksum
        return None if digest(path, algorithm) == stated else f"wrong {algorithm} checksum"
    if wanted.name.endswith(_GZIP_SUFFIXES):
        try:
            with gzip.open(path) as file:
                while file.read(1 << 20):
                    pass
        except (gzip.BadGzipFile, EOFError, zlib.error):
            return "the file fails gzip's checksum"
    return None


def _note_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.json")


def _read_note(path: Path) -> dict[str, str]:
    try:
        return json.loads(_note_path(path).read_bytes()) if path.exists() else {}
    except (FileNotFoundError, ValueError):
        return {}


def _intact_note(path: Path) -> dict[str, str]:
    note = _read_note(path)
    return note if note and digest(path) == note["sha256"] else {}


def _write_note(path: Path, note: dict[str, str]) -> None:
    write_if_different(_note_path(path), json.dumps(note).encode())


def _discard(part: Path) -> None:
    part.unlink(missing_ok=True)
    _note_path(part).unlink(missing_ok=True)
