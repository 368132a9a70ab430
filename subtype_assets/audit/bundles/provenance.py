"""A release's lineage as W3C PROV-JSON."""

import json
from typing import Any
from urllib.parse import quote

from subtype_assets.audit.lineage import Lineage, Step

PROV = "prov.json"

_RELATIONS = {
    "used": ("prov:activity", "prov:entity"),
    "wasGeneratedBy": ("prov:entity", "prov:activity"),
    "wasAssociatedWith": ("prov:activity", "prov:agent"),
}


def describe_provenance(lineage: Lineage, steps: list[Step]) -> dict[str, Any]:
    """Sources, artefacts and the release are entities; ledger entries are the activities."""
    assert lineage.release
    document: dict[str, Any] = {
        "prefix": {"lake": "urn:subtype-assets:", "sha256": "urn:sha256:"},
        **{kind: {} for kind in ("entity", "activity", "agent", *_RELATIONS)},
    }

    def relate(kind: str, *ends: str) -> None:
        name = f"_:{kind}{len(document[kind]) + 1}"
        document[kind][name] = dict(zip(_RELATIONS[kind], ends, strict=True))

    def act(entry: int, operator: str, inputs: list[str], output: str, facts: dict) -> None:
        activity, agent = f"lake:entry-{entry}", f"lake:operator-{quote(operator, safe='')}"
        document["activity"][activity] = facts
        document["agent"][agent] = {"prov:label": operator}
        relate("wasAssociatedWith", activity, agent)
        relate("wasGeneratedBy", output, activity)
        for used in inputs:
            relate("used", activity, used)

    for step in steps:
        for written, checksum in step.files.items():
            document["entity"][f"sha256:{checksum}"] = {"prov:label": written}
        tables = {f"lake:table-{name}": table["hash"] for name, table in step.tables.items()}
        document["entity"][f"lake:{step.asset}"] = {"lake:content": step.content, **tables}
        inputs = [f"sha256:{checksum}" for checksum in step.files.values()]
        facts = {
            "prov:label": step.step,
            "prov:endTime": step.time,
            "lake:run": step.run,
            "lake:code": step.code,
            "lake:parameters": json.dumps(step.params),
            "lake:libraries": json.dumps(step.libraries),
        }
        inputs += [f"lake:{key}" for key in step.inputs]
        act(step.entry, step.operator, inputs, f"lake:{step.asset}", facts)
    release = lineage.release
    document["entity"][f"sha256:{release['checksum']}"] = {"prov:label": release["file"]}
    facts = {"prov:label": f"release {lineage.name}", "prov:endTime": release["time"]}
    locked, file = f"lake:{lineage.study.head}", f"sha256:{release['checksum']}"
    act(release["number"], release["operator"], [locked], file, facts)
    return document
