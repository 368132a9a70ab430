"""Named gene sets. The loopback server gives simulated ones."""

import hashlib

import pytest

from subtype_assets import InputError, Lake
from subtype_assets.runtime.downloads import fetch_sources
from subtype_assets_tests.lakes import DISEASE, build, build_one, small_lake, write

FILE = "h.all.v2024.1.Hs.symbols.gmt"
ADDRESS = f"/msigdb/2024.1.Hs/{FILE}"
SETS = "".join("\t".join([n, "simulated", *g]) + "\n" for n, g in DISEASE.gene_sets().items())
SHA256 = hashlib.sha256(SETS.encode()).hexdigest()


@pytest.fixture
def lake(tmp_path, services):
    services.files[ADDRESS] = SETS.encode()
    return small_lake(tmp_path / "lake", gene_sets="hallmark", permutations=20)


def test_sets_are_fetched_once_and_a_release_replays_without_the_server(lake, services):
    assert fetch_sources(lake.layout) == []
    build(lake)
    assert len(lake.sql("from enrichment")) == 4 * SETS.count("\n")
    assert (
        build_one(lake, "studies/small/enrichment").artefact.sources["hallmark"].checksum == SHA256
    )
    assert fetch_sources(lake.layout) == []
    lake.release("small")
    (lake.layout.references / "hallmark" / FILE).unlink()
    assert lake.replay("small@1").is_reproduced
    assert len(services.asked("/msigdb")) == 1


def test_an_edited_file_is_not_used_and_only_the_pinned_bytes_replace_it(lake, services):
    assert fetch_sources(lake.layout) == []
    (path := lake.layout.references / "hallmark" / FILE).write_text(SETS[:-9])
    assert "subtype references hallmark" in lake.status().problems[0]
    services.files[ADDRESS] = SETS.lower().encode()
    assert f"SHA-256 {SHA256[:12]}" in fetch_sources(lake.layout)[0]
    services.files[ADDRESS] = SETS.encode()
    assert fetch_sources(lake.layout) == [] and path.read_text() == SETS


@pytest.mark.parametrize("fault", [404, "html", "cut"])
def test_a_failed_download_pins_nothing_and_says_what_to_do(lake, services, fault):
    services.takes_ranges = False
    services.fail("/msigdb", *[fault] * 6)
    assert "subtype references hallmark --from FILE" in fetch_sources(lake.layout)[0]
    assert lake.references()["installed"].isna().all()


def test_installing_from_a_folder_needs_no_server(lake, services, tmp_path):
    with pytest.raises(InputError, match="0 files named like"):
        lake.references(source=tmp_path)
    (tmp_path / "h.all.v7.5.1.symbols.gmt").write_text(SETS)
    listed = lake.references(source=tmp_path).dropna().set_index("name")
    assert listed["sha256"].to_dict() == {"hallmark": SHA256}
    assert fetch_sources(lake.layout) == [] and not services.requests
    made = build_one(lake, "studies/small/enrichment")
    assert made.summary["editions"] == {"hallmark": "h.all.v7.5.1.symbols.gmt"}


def test_a_file_of_that_name_goes_first(lake, services):
    write(lake, "studies/hallmark", SETS)
    assert fetch_sources(lake.layout) == [] and not services.requests
    assert not lake.status().problems


def test_a_misspelt_name(tmp_path):
    with pytest.raises(InputError, match='Did you mean "hallmark"'):
        Lake(tmp_path).references("hallmarks")
