import pytest

from subtype_assets_tests.ingest.remote.servers import Services


@pytest.fixture(autouse=True)
def services(monkeypatch):
    """Every test here gets the loopback services, so none can reach a public one."""
    with Services() as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        yield running
