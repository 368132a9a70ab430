import pytest

from subtype_assets_tests.audit.scenes import copy_of, released_lake


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """For reading only."""
    return released_lake(tmp_path_factory.mktemp("released"))


@pytest.fixture
def lake(released, tmp_path):
    return copy_of(released, tmp_path)
