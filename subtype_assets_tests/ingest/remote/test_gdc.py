import csv
import threading

import pytest

from subtype_assets.errors import RunError
from subtype_assets.ingest.remote import gdc
from subtype_assets.ingest.remote.delivery import current_delivery
from subtype_assets.ingest.remote.fetch import fetch
from subtype_assets.ingest.remote.gdc_tables import clinical_table
from subtype_assets.ingest.remote.web import ATTEMPTS
from subtype_assets_tests.ingest.remote.contents import maf, snapshot, star_counts

SOURCE = "gdc:TCGA-LUAD"
PATIENTS = 7


def add_patient(services, number, project="TCGA-LUAD"):
    patient = f"TCGA-05-{number:04}"
    services.gdc.add_patient(
        project,
        patient,
        star_counts(number),
        maf(f"{patient}-01A-01R-1107-07", ["GENE1"] * (number % 2)),
        demographic={"vital_status": "Dead", "days_to_death": 100 + number, "gender": "male"},
    )


@pytest.fixture(autouse=True)
def project(services, monkeypatch):
    monkeypatch.setattr(gdc, "PAGE_SIZE", 3)
    for number in range(PATIENTS):
        add_patient(services, number)
    add_patient(services, 99, "TCGA-LUSC")


def rows(text):
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


def test_every_page_of_the_project_is_delivered(services, tmp_path):
    delivery = fetch(SOURCE, tmp_path)
    folder = tmp_path / delivery.cohort["views"]["mrna"]["path"]
    sheet = rows((folder / "gdc_sample_sheet.tsv").read_text())
    assert {
        row["Sample ID"]: (folder / row["File ID"] / row["File Name"]).read_bytes() for row in sheet
    } == {f"TCGA-05-{number:04}-01A-01R-1107-07": star_counts(number) for number in range(PATIENTS)}
    assert delivery.release == services.gdc.release
    assert len(services.asked("/gdc/cases")) == 3


def test_a_refresh_downloads_only_what_is_new(services, tmp_path):
    first, before = fetch(SOURCE, tmp_path), snapshot(tmp_path)
    services.requests.clear()
    services.gdc.release = "Data Release 46.0"
    assert not fetch(SOURCE, tmp_path).is_changed
    assert snapshot(tmp_path) == before and not services.asked("/gdc/data/")

    services.gdc.records["cases"][0]["demographic"]["days_to_death"] = 900
    second = fetch(SOURCE, tmp_path)
    assert second.is_changed and second.release == "Data Release 46.0"
    assert [key for key in first.cohort if first.cohort[key] != second.cohort[key]] == ["clinical"]

    add_patient(services, PATIENTS)
    assert len(fetch(SOURCE, tmp_path).files) == len(first.files) + 2
    assert len(services.asked("/gdc/data/")) == 2


@pytest.mark.parametrize(
    ("path", "fault", "message"),
    [
        ("/gdc/data/", "corrupt", "wrong md5 checksum"),
        ("/gdc/data/", "cut", "broke off"),
        ("/gdc/files", 429, "HTTP 429"),
        ("/gdc/files", "empty_page", "empty page came after 0 of 8"),
        ("/gdc/cases", "html", "not in the documented form"),
    ],
)
def test_a_lasting_fault_keeps_the_delivery_and_a_passing_one_is_overcome(
    services, tmp_path, path, fault, message
):
    first = fetch(SOURCE, tmp_path)
    before = snapshot(tmp_path / "files")
    add_patient(services, PATIENTS)
    services.fail(path, *[fault] * (ATTEMPTS + 1))
    with pytest.raises(RunError, match=message):
        fetch(SOURCE, tmp_path)
    assert current_delivery(tmp_path) == first and snapshot(tmp_path / "files") == before
    second = fetch(SOURCE, tmp_path)
    folder = tmp_path / second.cohort["views"]["mrna"]["path"]
    assert star_counts(PATIENTS) in {file.read_bytes() for file in folder.glob("*/*")}


def test_a_listing_that_changes_between_pages_is_refused(services, tmp_path):
    def grow(_):
        if len(services.asked("/gdc/files")) == 2:
            add_patient(services, PATIENTS)

    services.on_request = grow
    with pytest.raises(RunError, match="changed between"):
        fetch(SOURCE, tmp_path)


def test_a_listing_that_loses_all_mutations_is_refused(services, tmp_path):
    fetch(SOURCE, tmp_path)
    del services.gdc.records["files"][1::2]
    with pytest.raises(RunError, match="no longer offers its mutations"):
        fetch(SOURCE, tmp_path)


def test_an_unknown_project_is_an_error(tmp_path):
    with pytest.raises(RunError, match="0 open STAR count files for TCGA-LAUD"):
        fetch("gdc:TCGA-LAUD", tmp_path)


def test_four_files_are_asked_for_at_once(services, tmp_path):
    together = threading.Barrier(4, timeout=20)
    places = threading.Semaphore(4)
    services.on_request = lambda request: (
        request.path.startswith("/gdc/data/") and places.acquire(blocking=False) and together.wait()
    )
    fetch(SOURCE, tmp_path)
    assert not together.broken


def test_names_from_the_server_stay_inside_the_folder(services, tmp_path):
    folder = tmp_path / "a" / "b" / "source"
    for record, name in zip(
        services.gdc.records["files"][::2],
        ["../" * 5 + "x", "..", str(tmp_path / "x")],
        strict=False,
    ):
        record["file_name"] = name
    fetch(SOURCE, folder)
    assert all(path.is_relative_to(folder) for path in snapshot(tmp_path))
    services.gdc.records["files"][0]["file_id"] = "../x"
    with pytest.raises(RunError, match="not a UUID"):
        fetch(SOURCE, folder)


@pytest.mark.parametrize(
    ("person", "expected"),
    [
        ({"vital_status": "Dead", "days_to_death": 800}, ("800", "1")),
        ({"vital_status": "Dead", "days_to_death": 0}, ("0", "1")),
        ({"vital_status": "Alive"}, ("700", "0")),
        ({"vital_status": "Dead"}, ("", "")),
        ({"vital_status": "Not Reported"}, ("", "")),
        (None, ("", "")),
    ],
)
def test_overall_survival_and_the_primary_diagnosis(person, expected):
    primary = {
        "ajcc_pathologic_stage": "Stage IIA",
        "age_at_diagnosis": 21915,
        "days_to_last_follow_up": 300,
    }
    case = {
        "submitter_id": "P1",
        "demographic": person,
        "diagnoses": [
            {"diagnosis_is_primary_disease": False, "ajcc_pathologic_stage": "Stage IV"},
            {"diagnosis_is_primary_disease": True, **primary},
        ],
        "follow_ups": [{"days_to_follow_up": 700}, {}, {"days_to_follow_up": 20}],
    }
    [row] = rows(clinical_table([case]).decode())
    assert (row["os_days"], row["os_event"]) == expected
    assert (row["stage"], row["age"]) == ("Stage IIA", "60.0")
