import pytest

from subtype_assets_tests.lakes import build
from subtype_assets_tests.orchestration.edits import copy_of, tiny_lake


@pytest.fixture(scope="session")
def first_results(tmp_path_factory):
    lake = tiny_lake(tmp_path_factory.mktemp("first"))
    build(lake)
    return lake


@pytest.fixture
def lake(first_results, tmp_path):
    """A copy of a lake that has had one run, at a path that globs and URLs would misread."""
    return copy_of(first_results, tmp_path / "a lake's [1] folder?")
