import gc
import os
import shutil
import signal
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from subtype_assets import Lake
from subtype_assets_tests.lakes import subtype

signal.signal(signal.SIGINT, signal.default_int_handler)  # ignored, if pytest is a background job

os.environ.pop("DAGSTER_HOME", None)  # or else the tests would write to that instance

os.environ["SUBTYPE_MSIGDB_URL"] = "offline:"  # no test may download gene sets, but from a mock

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25)
settings.load_profile("seeded")

gc.set_threshold(50_000)  # each full collection walks all that the libraries have imported

HERE = Path(__file__).parent


def listed(name):
    return [line for line in (HERE / name).read_text().splitlines() if line[0] != "#"]


SLOW = [HERE / line for line in listed("slow.txt")]
LONG = tuple(f"{HERE.name}/{line}" for line in listed("long.txt"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark as slow the files of slow.txt and whatever reads real data, and start with the files."""
    if gone := [str(path) for path in SLOW if not path.is_file()]:
        raise pytest.UsageError(f"slow.txt lists what does not exist: {', '.join(gone)}")
    places = {path: place for place, path in enumerate(SLOW)}
    for item in items:
        if item.path in places or "data" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
        if item.nodeid.startswith(LONG) or "demo_lake" in item.fixturenames:
            item.add_marker(pytest.mark.long)
    items.sort(key=lambda item: places.get(item.path, len(places)))


@pytest.fixture(scope="session")
def data():
    """The folder of real public data. Tests that ask for it skip without SUBTYPE_DATA."""
    folder = os.environ.get("SUBTYPE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SUBTYPE_DATA does not name a folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def oracles(data):
    """The outputs of the R tools, which lie beside the data."""
    return data.parent / "oracles"


@pytest.fixture(scope="session")
def demo_lake(tmp_path_factory):
    """Gives a copy of the lake that `subtype demo NAME` made. Each runs once for all workers."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def copy(name="tree", root=None):
        made = shared / f"demo-{name}"
        with FileLock(made.with_suffix(".lock")):
            if not made.exists():
                done = subtype(Lake(made.with_suffix(".part")), "demo", name, timeout=900)
                assert done.returncode == 0, done.stderr
                made.with_suffix(".part").rename(made)
        return Lake(shutil.copytree(made, root or tmp_path_factory.mktemp(name) / "lake"))

    return copy
