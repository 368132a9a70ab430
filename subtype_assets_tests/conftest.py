import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

signal.signal(signal.SIGINT, signal.default_int_handler)  # ignored, if pytest is a background job

os.environ.pop("DAGSTER_HOME", None)  # or else the tests would write to that instance

os.environ["SUBTYPE_MSIGDB_URL"] = "offline:"  # no test may download gene sets, but from a mock

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25)
settings.load_profile("seeded")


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
