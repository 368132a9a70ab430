"""GDC's nested search results as tables. Any field without a value may be absent."""

import csv
import io
from typing import Any

from subtype_assets.units import DAYS

Hit = dict[str, Any]

_SAMPLE_COLUMNS = {
    "Sample ID": "submitter_id",
    "Tissue Type": "tissue_type",
    "Tumor Descriptor": "tumor_descriptor",
    "Specimen Type": "specimen_type",
    "Preservation Method": "preservation_method",
}


def sample_sheet(project: str, files: list[Hit]) -> bytes:
    """The portal's sample sheet. A file made from two samples lists both in each cell."""
    return _table([_sheet_row(project, file) for file in files])


def with_aliquots(files: list[Hit]) -> list[Hit]:
    """The files, and each again for each of its aliquots, which is how a MAF names a sample."""
    return files + [
        file | {"cases": [case | {"samples": [{"submitter_id": aliquot}]}]}
        for file in files
        for case in file["cases"][:1]
        for aliquot in _aliquots(file)
    ]


def clinical_table(cases: list[Hit]) -> bytes:
    """A row for each patient, with overall survival."""
    return _table(sorted(map(_clinical_row, cases), key=lambda row: row["patient"]))


def _aliquots(file: Hit) -> list[str]:
    return sorted(entity["entity_submitter_id"] for entity in file.get("associated_entities", []))


def _sheet_row(project: str, file: Hit) -> Hit:
    pairs = [(case, sample) for case in file["cases"] for sample in case.get("samples", [])]
    pairs.sort(key=lambda pair: pair[1].get("submitter_id", ""))
    aliquots = _aliquots(file)
    if len(pairs) == len(aliquots) == 1:
        [(case, sample)], [aliquot] = pairs, aliquots
        # A barcode that extends the sample's tells replicates apart, and names the plate.
        if aliquot.startswith(sample.get("submitter_id", "")):
            pairs = [(case, sample | {"submitter_id": aliquot})]
    return {
        "File ID": file["file_id"],
        "File Name": file["file_name"],
        "Data Category": file.get("data_category"),
        "Data Type": file.get("data_type"),
        "Project ID": project,
        "Case ID": ", ".join(case.get("submitter_id", "") for case, _ in pairs),
        **{
            column: ", ".join(sample.get(field) or "" for _, sample in pairs)
            for column, field in _SAMPLE_COLUMNS.items()
        },
    }


def _clinical_row(case: Hit) -> Hit:
    person, diagnosis = case.get("demographic") or {}, _primary(case.get("diagnoses", []))
    age_days = diagnosis.get("age_at_diagnosis")
    days, event = _overall_survival(case, person, diagnosis)
    return {
        "patient": case["submitter_id"],
        "sex": person.get("sex_at_birth") or person.get("gender"),
        "age": None if age_days is None else round(age_days / DAYS["years"], 1),
        "race": person.get("race"),
        "primary_diagnosis": diagnosis.get("primary_diagnosis"),
        "stage": diagnosis.get("ajcc_pathologic_stage") or diagnosis.get("figo_stage"),
        "smoking_status": _agreed(case.get("exposures", []), "tobacco_smoking_status"),
        "pack_years": _agreed(case.get("exposures", []), "pack_years_smoked"),
        "os_days": days,
        "os_event": event,
    }


def _primary(diagnoses: list[Hit]) -> Hit:
    """The diagnosis that brought the patient into the project, if that can be told."""
    flag = "diagnosis_is_primary_disease"
    flagged = [diagnosis for diagnosis in diagnoses if diagnosis.get(flag)]
    possible = flagged or [diagnosis for diagnosis in diagnoses if diagnosis.get(flag) is None]
    return possible[0] if len(possible) == 1 else {}


def _agreed(records: list[Hit], field: str) -> Any:
    values = {record.get(field) for record in records} - {None}
    return values.pop() if len(values) == 1 else None


def _overall_survival(case: Hit, person: Hit, diagnosis: Hit) -> tuple[float | None, int | None]:
    """A death without a date, or an unknown vital status, is missing and never a censoring."""
    event = {"dead": 1, "alive": 0}.get(str(person.get("vital_status")).lower())
    contacts = [visit.get("days_to_follow_up") for visit in case.get("follow_ups", [])]
    contacts.append(diagnosis.get("days_to_last_follow_up"))
    last_contact = max((day for day in contacts if day is not None), default=None)
    days = person.get("days_to_death") if event else last_contact
    return (None, None) if event is None or days is None else (days, event)


def _table(rows: list[Hit]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter="\t", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()
