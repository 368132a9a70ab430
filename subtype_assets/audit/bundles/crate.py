"""A bundle's description as a Workflow Run RO-Crate 0.5."""

from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from subtype_assets.audit.lineage import Lineage, Step

CRATE = "ro-crate-metadata.json"
WORKFLOW = "workflow.json"

_RO_CRATE = "https://w3id.org/ro/crate/1.1"
_WORKFLOW_CRATE = "https://w3id.org/workflowhub/workflow-ro-crate/1.0"
_PROFILES = {
    "https://w3id.org/ro/wfrun/process/0.5": "Process Run Crate",
    "https://w3id.org/ro/wfrun/workflow/0.5": "Workflow Run Crate",
    _WORKFLOW_CRATE: "Workflow RO-Crate",
}
_FORMATS = {
    "json": "application/json",
    "html": "text/html",
    "parquet": "application/vnd.apache.parquet",
}


def describe_crate(lineage: Lineage, steps: list[Step], sums: dict[str, str]) -> dict[str, Any]:
    """`sums` holds the SHA-256 of each file of the bundle."""
    assert lineage.release
    names = {t["file"]: f"{s.asset}: {name}" for s in steps for name, t in s.tables.items()}
    results = [name for name in sums if name in names] + [lineage.release["file"]]
    sources = {checksum: written for s in steps for written, checksum in s.files.items()}
    names |= {f"store/sources/{checksum}": written for checksum, written in sources.items()}
    files = {name: _file(name, names.get(name, name), checksum) for name, checksum in sums.items()}
    files[WORKFLOW] |= {
        "@type": ["File", "SoftwareSourceCode", "ComputationalWorkflow"],
        "name": f"The settings of {lineage.name} and its cohorts, with conditions as hashes",
        "programmingLanguage": _link("#subtype-assets"),
    }
    inputs = [
        files.get(f"store/sources/{checksum}")
        or _entity(f"#source-{checksum}", "CreativeWork", written, identifier=f"sha256:{checksum}")
        for checksum, written in sources.items()
    ]
    run = _entity(
        "#run",
        "CreateAction",
        f"Run {lineage.study.run} of {lineage.study.name}",
        instrument=_link(WORKFLOW),
        object=[{"@id": entity["@id"]} for entity in inputs],
        result=[{"@id": files[name]["@id"]} for name in results],
        agent=_link("#operator"),
        startTime=min(step.time for step in steps),
        endTime=lineage.study.time,
        actionStatus="http://schema.org/CompletedActionStatus",
    )
    graph = [
        _entity(CRATE, "CreativeWork", CRATE, about=_link("./"))
        | {"conformsTo": [_link(_RO_CRATE), _link(_WORKFLOW_CRATE)]},
        _root(lineage, [entity["@id"] for entity in files.values()]),
        *(_entity(url, "CreativeWork", name, version=url[-3:]) for url, name in _PROFILES.items()),
        _entity("#subtype-assets", "ComputerLanguage", "subtype-assets")
        | {"version": version("subtype-assets")},
        _entity("#operator", "Person", steps[-1].operator),
        run,
        *files.values(),
        *(entity for entity in inputs if entity["@id"].startswith("#")),
    ]
    return {"@context": f"{_RO_CRATE}/context", "@graph": graph}


def _root(lineage: Lineage, parts: list[str]) -> dict[str, Any]:
    return _entity(
        "./",
        "Dataset",
        f"Release {lineage.name}",
        description=lineage.study.summary["title"],
        datePublished=datetime.now(UTC).isoformat(timespec="seconds"),
        license="No licence is granted by this bundle. Ask whoever sent it.",
        conformsTo=[_link(url) for url in _PROFILES],
        mainEntity=_link(WORKFLOW),
        mentions=[_link("#run")],
        hasPart=[_link(part) for part in parts],
    )


def _file(path: str, name: str, checksum: str) -> dict[str, Any]:
    kind = _FORMATS.get(path.rpartition(".")[2], "application/octet-stream")
    return _entity(quote(path), "File", name, encodingFormat=kind, identifier=f"sha256:{checksum}")


def _entity(identity: str, kind: str, name: str, **facts: Any) -> dict[str, Any]:
    return {"@id": identity, "@type": kind, "name": name, **facts}


def _link(identity: str) -> dict[str, str]:
    return {"@id": identity}
