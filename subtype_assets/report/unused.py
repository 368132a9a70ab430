"""Keys of the `figures` block that name nothing, which only a study's results can tell."""

from collections.abc import Iterable, Iterator

from subtype_assets.errors import suggest
from subtype_assets.report.patients import MUTATION_LEVELS, level_name
from subtype_assets.report.requested import KINDS
from subtype_assets.report.results import Results

_LABELINGS = {
    "study_cohorts": "cohort",
    "published_calls": "subtype",
    "candidate_labels": "cluster",
    "characteristics": "level",
}


def unused_colours(results: Results, keys: Iterable[str]) -> Iterator[str]:
    """A sentence for each key that is no level of anything. Ask once the figures are made."""
    if not (unused := [key for key in keys if key not in results.coloured]):
        return
    known = {*results.groups, *results.coloured, *MUTATION_LEVELS}
    for table, column in _LABELINGS.items():
        if results.has(table):
            known.update(map(level_name, results.table(table)[column].dropna().unique()))
    # A figure on request may show any column. Its cells may name patients: none is suggested.
    cells = {
        level_name(value)
        for frame in results.cohort_tables("clinical", "samples")
        for _, column in frame.items()
        for value in column.dropna().drop_duplicates().tolist()
    }
    for key in (key for key in unused if key not in known and key not in cells):
        yield f'`colours` has "{key}", which is no group or level. {suggest(key, known)}'


def unused_sizes(results: Results, figures: Iterable[str]) -> Iterator[str]:
    """A sentence for each key that names none of the report's `figures`, and none on request."""
    known = {*figures, *KINDS}
    for key in (key for key in results.look.sizes_mm if key not in known):
        begun = [name for name in known if name.startswith(f"{key}_")]
        advice = suggest(key, begun or known)
        yield f'`sizes_mm` has "{key}", which is not the full name of a figure. {advice}'
