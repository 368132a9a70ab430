"""A study's report, drawn from its published tables. It cannot hold them back."""

from subtype_assets.report.page import make_page
from subtype_assets.report.results import Results
from subtype_assets.specs.figures import Figures
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import FLAG, TEXT, Table

FIGURES = Table(
    "figures",
    "A figure of the report.",
    {"name": TEXT, "key": TEXT, "svg": TEXT, "is_key": FLAG},
    key=("name",),
    is_view=False,
)


def build(inputs: Inputs, figures: str = "{}") -> Result:
    """`figures` is that block as JSON. A figure that would be as before is not drawn again."""
    published = inputs.history[-1]
    earlier = [m.tables[FIGURES.name][0] for m in inputs.history if FIGURES.name in m.tables]
    at_hand = [t.hash for t in earlier[-1:] if inputs.objects.checksums.of_sound(t.hash)]
    drawn = dict(inputs.objects.frame(at_hand[0])[["key", "svg"]].to_numpy()) if at_hand else {}
    results = Results.committed(published, inputs.objects)
    results.look = Figures.model_validate_json(figures)
    page = make_page(results.shown(), drawn)
    files = {f"reports/{published.name}.html": page.html}
    summary = {"sections": page.sections, **({"warnings": page.warnings} if page.warnings else {})}
    return Result({FIGURES: page.figures}, summary, files)
