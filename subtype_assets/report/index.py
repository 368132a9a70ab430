"""reports/index.html: every study, with its headline."""

from subtype_assets.report.page import templates
from subtype_assets.store.files import publish
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger


def write_index(layout: Layout, ledger: Ledger) -> None:
    studies = [head for head in ledger.heads() if head.scope.startswith("studies/")]
    html = templates().get_template("index.html").render(title="Studies", studies=studies)
    publish(layout.reports / "index.html", html.encode())
