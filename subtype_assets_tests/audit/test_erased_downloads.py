"""An erased patient does not come back with a remote source's next delivery."""

import re

from subtype_assets import Lake
from subtype_assets.runtime.downloads import fetch_sources
from subtype_assets_tests.api.test_intake import add_patient
from subtype_assets_tests.audit.scenes import REASON, holders, written
from subtype_assets_tests.ingest.remote.contents import star_counts
from subtype_assets_tests.ingest.remote.servers import Services
from subtype_assets_tests.lakes import build


def test_a_gdc_delivery_loses_the_patient_and_their_unnamed_files(tmp_path, monkeypatch):
    lake, counts = Lake(tmp_path), star_counts(3)
    counts = counts if isinstance(counts, bytes) else counts.encode()
    traces = re.compile(rb"TCGA.05.0003|" + re.escape(counts))
    with Services() as services:
        for name, value in services.environment.items():
            monkeypatch.setenv(name, value)
        for number in range(6):
            add_patient(services, "TCGA-LUAD", number)
        lake.add("luad", "gdc:TCGA-LUAD")
        build(lake)
        assert lake.erase("luad", "TCGA-05-0003", REASON).deleted_sources == []
        assert not holders(*written(lake), pattern=traces)
        build(lake)
        add_patient(services, "TCGA-LUAD", 50)
        assert not fetch_sources(lake.layout)
    build(lake)
    assert not holders(*written(lake), pattern=traces) and not lake.verify().breaks
    assert lake.sql("select count(distinct patient) from samples").iloc[0, 0] == 6
