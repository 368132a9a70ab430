"""Transport and publishing, through a plain URL."""

import base64
import hashlib
import logging
import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from pathlib import Path

import pytest

from subtype_assets.errors import InputError, RunError
from subtype_assets.ingest.remote.delivery import current_delivery
from subtype_assets.ingest.remote.fetch import fetch
from subtype_assets.ingest.remote.web import ATTEMPTS, Web
from subtype_assets_tests.ingest.remote.contents import matrix, snapshot
from subtype_assets_tests.ingest.remote.servers import gzipped

OLD, NEW, NEWEST = (matrix([f"S{i}" for i in range(8)], seed=seed) for seed in range(3))


@pytest.fixture
def url(services):
    services.files["/counts.tsv"] = OLD
    return f"{services.url}/counts.tsv"


def content(folder, delivery=None):
    [file] = (delivery or current_delivery(folder)).files
    return (folder / file.path).read_bytes()


def test_a_delivery_records_where_its_bytes_came_from(url, tmp_path):
    assert current_delivery(tmp_path) is None
    delivery = fetch(url, tmp_path)
    [file] = delivery.files
    assert (file.url, file.size, file.sha256) == (url, len(OLD), hashlib.sha256(OLD).hexdigest())
    assert delivery.is_changed and content(tmp_path) == OLD
    assert current_delivery(tmp_path) == delivery
    assert delivery.is_of(url) and not delivery.is_of(f"{url}?version=2")


@pytest.mark.parametrize("gives_etags", [True, False])
def test_an_unchanged_source_changes_no_file(services, url, tmp_path, gives_etags):
    services.gives_etags = gives_etags
    first, before = fetch(url, tmp_path), snapshot(tmp_path)
    second = fetch(url, tmp_path)
    assert second == first and not second.is_changed
    assert snapshot(tmp_path) == before
    assert services.requests[-1].sent == (0 if gives_etags else len(OLD))


def test_the_delivery_before_stays_readable_and_older_ones_go(services, url, tmp_path):
    deliveries = []
    for services.files["/counts.tsv"] in (OLD, NEW, NEWEST):
        deliveries.append(fetch(url, tmp_path))
    assert all(delivery.is_changed for delivery in deliveries)
    assert [content(tmp_path, delivery) for delivery in deliveries[1:]] == [NEW, NEWEST]
    assert not (tmp_path / deliveries[0].files[0].path).exists()


@pytest.mark.parametrize(("takes_ranges", "status"), [(True, 206), (False, 200)])
def test_a_cut_download_carries_on_if_the_server_can(services, url, tmp_path, takes_ranges, status):
    services.takes_ranges = takes_ranges
    services.fail("/", "cut")
    fetch(url, tmp_path)
    assert content(tmp_path) == OLD
    assert services.requests[1].headers["Range"] == f"bytes={len(OLD) // 2}-"
    assert services.requests[1].status == status


@pytest.mark.parametrize("gives_etags", [True, False])
def test_a_later_call_never_splices_two_versions(services, url, tmp_path, gives_etags):
    services.gives_etags = gives_etags
    services.fail("/", "cut", 400)
    with pytest.raises(RunError):
        fetch(url, tmp_path)
    services.files["/counts.tsv"] = NEW
    assert content(tmp_path, fetch(url, tmp_path)) == NEW


def test_a_later_call_resumes(services, url, tmp_path):
    services.fail("/", "cut", 400)
    with pytest.raises(RunError):
        fetch(url, tmp_path)
    assert content(tmp_path, fetch(url, tmp_path)) == OLD
    assert sum(request.sent for request in services.requests if request.status < 300) == len(OLD)


@pytest.mark.parametrize(
    ("fault", "message", "requests"),
    [
        ("cut", "broke off", ATTEMPTS),
        (429, "HTTP 429", ATTEMPTS),
        (503, "HTTP 503", ATTEMPTS),
        (416, "HTTP 416", ATTEMPTS),
        ("html", "web page", ATTEMPTS),
        (404, "HTTP 404", 1),
        (401, "HTTP 401", 1),
    ],
)
def test_a_failing_source_leaves_the_delivery(services, url, tmp_path, fault, message, requests):
    first = fetch(url, tmp_path)
    services.files["/counts.tsv"] = NEW
    services.fail("/", *[fault] * ATTEMPTS)
    with pytest.raises(RunError, match=message):
        fetch(url, tmp_path)
    assert len(services.requests) == 1 + requests
    assert current_delivery(tmp_path) == first and content(tmp_path) == OLD


def test_an_unreachable_source_changes_no_file(services, url, tmp_path):
    fetch(url, tmp_path)
    before = snapshot(tmp_path)
    services.shutdown()
    services.server_close()
    with pytest.raises(RunError, match="no connection"):
        fetch(url, tmp_path)
    assert snapshot(tmp_path) == before


def test_waits_double_and_honour_retry_after(services, url, tmp_path, monkeypatch):
    waits = []
    monkeypatch.setattr(Web, "pause", lambda _, seconds: seconds and waits.append(seconds))
    monkeypatch.delenv("SUBTYPE_RETRY_SECONDS")
    services.retry_after = "3"
    services.fail("/", 429, 429, 429, 503)
    fetch(url, tmp_path)
    assert waits == [3, 3, 4, 8]


@pytest.mark.parametrize("header", ["3600", formatdate(2**33, usegmt=True)])
def test_a_long_retry_after_is_reported_not_waited_for(services, url, tmp_path, header):
    services.retry_after = header
    services.fail("/", 429)
    with pytest.raises(RunError, match=r"Try again in \d+ minutes"):
        fetch(url, tmp_path)


def test_a_stated_checksum_is_enforced(services, url, tmp_path):
    services.fail("/", "corrupt")
    fetch(f"{url}#sha256={hashlib.sha256(OLD).hexdigest()}", tmp_path)
    with pytest.raises(RunError, match="wrong md5 checksum"):
        fetch(f"{url}#md5={hashlib.md5(NEW).hexdigest()}", tmp_path)
    assert content(tmp_path) == OLD


def test_a_damaged_gzip_file_is_fetched_again(services, tmp_path):
    services.files["/counts.tsv.gz"] = gzipped(OLD)
    services.fail("/", "corrupt")
    assert content(tmp_path, fetch(f"{services.url}/counts.tsv.gz", tmp_path)) == gzipped(OLD)


def test_redirects_and_transport_compression_are_undone(services, url, tmp_path):
    services.redirects["/latest.tsv"] = url
    services.fail("/counts", "gzip")
    assert content(tmp_path, fetch(f"{services.url}/latest.tsv", tmp_path)) == OLD


def test_a_file_damaged_on_disk_is_restored(url, tmp_path):
    (tmp_path / fetch(url, tmp_path).files[0].path).write_bytes(random.randbytes(len(OLD)))
    assert content(tmp_path, fetch(url, tmp_path)) == OLD


def test_works_without_hard_links(url, tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    assert content(tmp_path, fetch(url, tmp_path)) == OLD


def test_credentials_are_sent_and_never_recorded(services, url, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    source = url.replace("//", "//ada:hunter2@") + "?token=sesame"
    delivery = fetch(source, tmp_path)
    login = services.requests[0].headers["Authorization"]
    assert base64.b64decode(login.removeprefix("Basic ")) == b"ada:hunter2"
    services.fail("/", 401)
    with pytest.raises(RunError) as error:
        fetch(source, tmp_path)
    written = f"{snapshot(tmp_path)} {delivery} {error.value}"
    assert "hunter2" not in written + caplog.text and "sesame" not in written


@pytest.mark.parametrize(
    "source",
    [
        "TCGA-LUAD",
        "gdc:",
        "geo:GDS1",
        "xena:gdc/../x",
        "cbioportal:../x",
        "ftp://a:hunter2@127.0.0.1/x",
        "http://a:hunter2/b@127.0.0.1/x",
        "http://[127.0.0.1/x",
        "http:///x",
    ],
)
def test_a_malformed_source_is_refused_before_any_request(services, source, tmp_path):
    with pytest.raises(InputError, match="gdc:PROJECT") as error:
        fetch(source, tmp_path)
    assert "hunter2" not in str(error.value) and not services.requests


def test_two_fetches_at_once_download_once(url, tmp_path):
    with ThreadPoolExecutor(2) as pool:
        deliveries = list(pool.map(fetch, [url] * 2, [tmp_path] * 2))
    assert sorted(delivery.is_changed for delivery in deliveries) == [False, True]


def test_progress_is_drawn_on_a_terminal_when_asked(url, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    fetch(url, tmp_path / "quiet", progress=False)
    assert not capsys.readouterr().err.strip()
    fetch(url, tmp_path / "shown")
    assert "counts.tsv" in capsys.readouterr().err


def test_reading_the_delivery_needs_only_the_standard_library(url, tmp_path):
    fetch(url, tmp_path)
    code = (
        "import pathlib, sys; from subtype_assets.ingest.remote.delivery import current_delivery;"
        "print(current_delivery(pathlib.Path(sys.argv[1])).source)"
    )
    root = Path(__file__).parents[3]
    shown = subprocess.check_output(
        [sys.executable, "-S", "-c", code, tmp_path], cwd=root, text=True
    )
    assert shown.strip() == url


def test_a_damaged_record_gives_a_clear_error(tmp_path):
    (tmp_path / "delivery.json").write_text("{")
    with pytest.raises(InputError, match="damaged"):
        current_delivery(tmp_path)
