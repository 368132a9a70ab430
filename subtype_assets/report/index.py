"""reports/index.html: every study, with the line that opens each of its main answers."""

from subtype_assets.report import words
from subtype_assets.report.findings.record import Topic
from subtype_assets.report.page import templates
from subtype_assets.store.files import publish
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.records import Manifest

_LEADING = set(Topic) - {Topic.MARKS, Topic.SAMPLES, Topic.CHANGE}


def write_index(layout: Layout) -> None:
    template = templates().get_template("index.html")
    with layout.turn("list of reports"):
        studies = [head for head in Ledger(layout).heads() if head.scope.startswith("studies/")]
        cohorts = {study.name: _cohorts(study) for study in studies}
        html = template.render(title="Studies", studies=studies, cohorts=cohorts, leading=_LEADING)
        publish(layout.reports / "index.html", html.encode())


def _cohorts(study: Manifest) -> str:
    roles = study.artefacts[study.head].params.get("roles", {})
    held = {
        role: [name for name in roles if roles[name] == role]
        for role in sorted(set(roles.values()))
    }
    return "; ".join(f"{role} in {words.join(names)}" for role, names in held.items())
