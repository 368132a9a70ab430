"""A study's results as an object, for notebooks and scripts."""

from collections.abc import Iterator, Sequence
from dataclasses import InitVar, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from subtype_assets.errors import InputError, suggest
from subtype_assets.store.layout import Layout
from subtype_assets.store.records import Manifest

if TYPE_CHECKING:
    import pandas as pd
    from anndata import AnnData

    from subtype_assets.api.opened import Opened
    from subtype_assets.report.blocks import Figure, Listing
    from subtype_assets.report.canvas import Canvas
    from subtype_assets.report.results import Results


@dataclass(repr=False)
class Study:
    """One version of a study's results. `Lake.results` and `Lake.run` give it.

    Attributes
    ----------
    name
        The study's name.
    findings
        The lines under each question.
    report
        The path of the study's latest report.

    Examples
    --------
    >>> study = lake.results("demo")
    >>> study.findings["Are there subtypes?"]
    ['Yes, 2: A (36) and B (24)...']
    >>> "labels" in study.tables, "heat_map" in study.figures
    (True, True)
    """

    layout: InitVar[Layout]
    commit: InitVar[Manifest]
    name: str = field(init=False)
    findings: dict[str, list[str]] = field(init=False)
    report: Path = field(init=False)

    def __post_init__(self, layout: Layout, commit: Manifest) -> None:
        self._layout, self._commit = layout, commit
        self.name = commit.name
        self.findings = {item["question"]: item["answer"] for item in commit.summary["findings"]}
        self.report = layout.reports / f"{commit.name}.html"

    def __repr__(self) -> str:
        lines = [f"Study {self.name}, run {self._commit.run}"]
        for question, answers in self.findings.items():
            lines += [question, *(f"  {answer}" for answer in answers)]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        from subtype_assets.report.page import templates

        template = templates().get_template("notebook.html")
        return template.render(
            study=self, title=self._commit.summary["title"], run=self._commit.run
        )

    @property
    def tables(self) -> dict[str, str]:
        """What each table holds, by the name that `table` takes."""
        listings = self._listings(self._open().results.shown())
        return {listing.name or "": listing.caption for listing in listings} | self._views()

    @property
    def figures(self) -> dict[str, str]:
        """What each figure shows, by the name that `figure` takes."""
        from subtype_assets.report.page import figures_of
        from subtype_assets.report.requested import KINDS

        opened = self._open()
        drawn = {f.name: f.caption for f in figures_of(opened.results.shown(), opened.shown_rows)}
        return drawn | {name: about for name, (_, about) in KINDS.items()}

    def table(self, name: str) -> "pd.DataFrame":
        """The study's rows of an SQL view, or a table laid out for a paper, such as "table_1".

        Parameters
        ----------
        name
            One of `tables`.

        Returns
        -------
        DataFrame
            Without the patients who have withdrawn.

        Examples
        --------
        >>> study.table("labels")["subtype"].value_counts().to_dict()
        {'A': 36, 'B': 24}
        """
        opened = self._open()
        if name in self._views():
            return opened.shown_rows(opened.results.table(name)).reset_index(drop=True)
        for listing in self._listings(opened.results.shown()):
            if listing.name == name:
                return listing.frame.reset_index(drop=True)
        raise InputError(f'"{self.name}" has no table "{name}". {suggest(name, self.tables)}')

    def figure(
        self,
        name: str,
        *items: "str | pd.Series",
        tracks: "str | Sequence[str | pd.Series] | None" = None,
        view: str | None = None,
        cohort: str | None = None,
        width_mm: float | None = None,
        height_mm: float | None = None,
        **settings: Any,
    ) -> "Canvas":
        """Draw a figure of the report, or one on request.

        Parameters
        ----------
        name
            One of `figures`, or how it begins: "survival" is the first survival figure.
        items
            What "heat_map", "feature", "components", "pathways" or "alluvial" is to show.
        tracks
            What lies above the heat map. Like an item, each is a clinical or sample column, a
            published classifier, another study, a gene, "GENE mutation" or a series by patient.
        view
            Where to find the features. Default: expression first.
        cohort
            Whose patients to draw. Default: those of discovery.
        width_mm, height_mm
            The printed size. Default: that of the study's settings.
        settings
            Keys of the study's `figures` block, such as `colours`, `font`, `font_size` and
            `labels`, for this figure alone.

        Returns
        -------
        Figure
            A Matplotlib figure with a `caption`. Its `savefig` writes PDF, SVG, PNG or TIFF at
            printed size.

        Examples
        --------
        >>> figure = study.figure("feature", "G1", width_mm=85, colours={"A": "teal"})
        >>> figure.savefig("figure_1.pdf")
        """
        from subtype_assets.report import drawing, requested
        from subtype_assets.report.page import figures_of
        from subtype_assets.report.patients import Patients
        from subtype_assets.report.unused import unused_colours

        opened = self._open(settings)
        results = opened.results.shown()
        if tracks is not None and name != "heat_map":
            raise InputError('Only "heat_map" has tracks.')
        listed = tracks if tracks is None or isinstance(tracks, list | tuple) else [tracks]
        parts = (part for item in items for part in (item if isinstance(item, list) else [item]))
        request = requested.FigureRequest(list(parts), listed, view)
        is_plain = not (items or view or cohort)
        if name in requested.KINDS and not (name == "components" and is_plain):
            figure = requested.KINDS[name][0](Patients(results, opened, cohort), request)
        elif is_plain:
            figure = self._find(figures_of(results, opened.shown_rows), name)
        else:
            raise InputError(
                f"Only these take items, a view or a cohort: {', '.join(requested.KINDS)}."
            )
        for problem in unused_colours(results, map(str, settings.get("colours", ()))):
            raise InputError(problem)
        return drawing.draw(drawing.for_print(figure, results.look, width_mm, height_mm))

    def annotate(
        self,
        adata: "AnnData",
        key: str = "subtype",
        on: str | None = None,
        cohort: str | None = None,
    ) -> None:
        """Write the subtypes into an AnnData, in place, as scanpy's tools do.

        It gains `obs[KEY]`, `obs[KEY_confidence]` and `uns[KEY_colors]`. A sample that the study
        did not use, such as a patient's normal tissue, gets no subtype.

        Parameters
        ----------
        adata
            Samples or patients by features.
        key
            The name of the new column.
        on
            The column of `obs` that holds the ids of samples or patients. Default: its index.
        cohort
            Needed only if two cohorts use the same ids.

        Examples
        --------
        >>> from anndata import AnnData
        >>> adata = AnnData(expression)
        >>> study.annotate(adata)
        >>> adata.obs.columns.tolist()
        ['subtype', 'subtype_confidence']
        """
        from subtype_assets.report.labelled import annotate

        opened = self._open()
        annotate(adata, opened.results.shown(), opened.shown_rows, key, on, cohort)

    def _open(self, settings: dict[str, Any] | None = None) -> "Opened":
        from subtype_assets.api.opened import Opened

        return Opened(self._layout, self._commit, settings)

    def _views(self) -> dict[str, str]:
        tables = sorted(self._commit.tables.items())
        return {name: pieces[0].row for name, pieces in tables if pieces[0].is_view}

    def _listings(self, results: "Results") -> "Iterator[Listing]":
        from subtype_assets.report.blocks import named_listings
        from subtype_assets.report.page import sections_of

        return (found for part in sections_of(results) for found in named_listings(part.blocks))

    def _find(self, figures: "Iterator[Figure]", name: str) -> "Figure":
        begun = []
        for figure in figures:
            if figure.name == name:
                return figure
            begun += [figure] if figure.name.startswith(f"{name}_") else []
        if not begun:
            raise InputError(f'"{self.name}" has no figure "{name}". {suggest(name, self.figures)}')
        return next((figure for figure in begun if figure.is_key), begun[0])
