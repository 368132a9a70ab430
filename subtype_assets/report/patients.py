"""All that a study knows of each patient, by name. Only figures outside the report may use it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Real
from typing import Any, Protocol

import pandas as pd

from subtype_assets.errors import InputError, suggest
from subtype_assets.ingest.genes import find_genes
from subtype_assets.report import words
from subtype_assets.report.results import KEY, Results

MUTATION_LEVELS = ["wild type", "mutated"]

_ID_COLUMNS = ("patient", "sample")
_FEW_VALUES = 6  # a number with no more is a code for a level
_MUTATION = " mutation"
_STAGE = re.compile(r"\b(iv|i{1,3})(?=[a-c]?\d?\b)")
_LONG_COLUMNS = (  # table, what names a column, its values, and how the name is written
    ("published_calls", "classifier", "subtype", "{}"),
    ("candidate_labels", "k", "cluster", "k={}"),
    ("gene_set_scores", "gene_set", "score", "{}"),
)


class LakeContext(Protocol):
    """What the lake holds beside a study's own tables."""

    @property
    def is_behind(self) -> bool:
        """Whether the results hold a patient who has withdrawn since."""

    def shown_rows(self, table: pd.DataFrame) -> pd.DataFrame:
        """Less the rows of those who have withdrawn."""

    def cohort_table(self, cohort: str, table: str) -> pd.DataFrame:
        """In the version that the study used; empty if there is no such table."""

    def variables(self) -> pd.DataFrame:
        """A row for each patient: the clinical columns, and those of the sample that was used."""

    def other_study(self, name: str) -> Results | None:
        """Its current results under their given names, if there is such a study."""


@dataclass(frozen=True)
class PatientVariable:
    """A value for each patient: numbers, or else levels as an ordered categorical.

    A labeling has `colours` of its own.
    """

    name: str
    values: pd.Series
    unit: str = ""
    colours: dict[str, str] | None = None

    @property
    def is_number(self) -> bool:
        return self.values.dtype != "category"

    @property
    def levels(self) -> list[str]:
        return list(self.values.cat.categories)


@dataclass(frozen=True)
class Patients:
    """Those of discovery, or of one `cohort`, who have a subtype. `results` are as shown."""

    results: Results
    lake: LakeContext
    cohort: str | None = None

    @cached_property
    def subtypes(self) -> PatientVariable:
        calls = calls_of(self.results)
        if self.cohort:
            if self.cohort not in (known := set(calls["cohort"])):
                raise InputError(f'No call is in "{self.cohort}". {suggest(self.cohort, known)}')
            calls = calls[calls["cohort"] == self.cohort]
        elif self.results.has("labels"):
            calls = self.results.table("labels")
        values = self.lake.shown_rows(calls).dropna(subset="subtype").set_index(KEY)["subtype"]
        if values.empty:
            raise InputError(f'No patient of "{self.results.study}" has a subtype to draw.')
        return _labeling(words.capital(self.results.noun), values.sort_index(), self.results)

    @property
    def index(self) -> pd.Index:
        return self.subtypes.values.index

    @cached_property
    def variables(self) -> pd.DataFrame:
        variables = self.lake.variables().set_index(KEY).reindex(self.index)
        return variables.drop(columns=list(_ID_COLUMNS), errors="ignore").dropna(axis=1, how="all")

    def column(self, wanted: "str | pd.Series", view: str | None = None) -> PatientVariable:
        """By name, in any letter case; or a series of one's own, indexed by patient."""
        if isinstance(wanted, pd.Series):
            return self._own(wanted)
        if wanted == "subtype":
            return self.subtypes
        offered = dict(reversed(list(self._offered())))
        spelled = {name.lower(): name for name in offered} | {name: name for name in offered}
        if not view and (name := spelled.get(wanted) or spelled.get(wanted.lower())):
            return self._column(name, offered[name]())
        if other := self.lake.other_study(wanted):
            return _labeling(wanted, self._aligned(calls_of(other), "subtype"), other)
        if wanted.lower().endswith(_MUTATION):
            return self._mutation(wanted[: -len(_MUTATION)].strip())
        if len(found := self._find(wanted, view)):
            feature = found.iloc[0]
            values = self.values(found.head(1)).iloc[:, 0]
            if feature["scale"] == "binary":
                return self._column(feature["feature"], values)
            [title] = self.results.titles(feature["view"], [feature["feature"]])
            return PatientVariable(
                title, values, self.results.unit(feature["view"], feature["scale"])
            )
        known = [*offered, "subtype"]
        advice = suggest(wanted, known)
        near = suggest(wanted, [*known, *self._features.get("feature", [])])
        raise InputError(
            f'No column, classifier, study or measured feature is called "{wanted}". '
            + (near if near.startswith("Did") else advice)
        )

    def features(self, names: Sequence[str], view: str | None = None) -> pd.DataFrame:
        """Rows of harmonised_features: one for each view that has each name or id."""
        found = {name: self._find(name, view) for name in names}
        for name in (name for name in found if found[name].empty):
            advice = suggest(name, self._features.get("feature", []))
            raise InputError(f'The study analysed no feature "{name}". {advice}')
        return pd.concat(found.values()).drop_duplicates(["view", "feature"])

    def values(self, features: pd.DataFrame) -> pd.DataFrame:
        """Patients by (view, feature), as analysed."""
        parts = {}
        for view, own in features.groupby("view", sort=False):
            rows, values = self.results.matrix(
                f"harmonised/{view}", "harmonised_values", own["position"].to_numpy()
            )
            index = pd.MultiIndex.from_frame(rows[KEY])
            parts[view] = pd.DataFrame(values, index, own["feature"].tolist(), dtype=float)
        values = pd.concat(parts, axis=1).reindex(self.index)
        if values.isna().all(axis=None):
            raise InputError("Features can be drawn only for the patients of discovery.")
        return values

    @cached_property
    def _features(self) -> pd.DataFrame:
        """The expression views come first, since a gene's name most often means that."""
        features = self.results.table("harmonised_features")
        if features.empty:
            return features
        is_other = ~features["scale"].isin(["counts", "tpm", "log2"])
        return features.iloc[is_other.argsort(kind="stable")]

    def _find(self, name: str, view: str | None) -> pd.DataFrame:
        features = self._features
        if features.empty:
            return features
        if view:
            if view not in (views := set(features["view"])):
                raise InputError(f'The study has no view "{view}". {suggest(view, views)}')
            features = features[features["view"] == view]
        if (is_named := features["feature"] == name).any():
            return features[is_named]
        tables = [own.reset_index(drop=True) for _, own in features.groupby("view", sort=False)]
        return pd.concat(own[own.index == find_genes([name.strip()], own)[0]] for own in tables)

    def _offered(self) -> Iterator[tuple[str, Callable[[], pd.Series]]]:
        """Each column's name and a way to read it. Of two with one name, the first counts."""
        yield "cohort", lambda: self.index.to_frame()["cohort"]
        for name in self.variables:
            yield name, self.variables[name].copy
        for table, by, value, form in _LONG_COLUMNS:
            if self.results.has(table):
                for name, rows in self.results.table(table).groupby(by):
                    yield form.format(name), partial(self._aligned, rows, value)
        yield "confidence", lambda: self._aligned(calls_of(self.results), "confidence")

    def _aligned(self, rows: pd.DataFrame, column: str) -> pd.Series:
        return rows.drop_duplicates(KEY).set_index(KEY)[column].reindex(self.index)

    def _own(self, series: pd.Series) -> PatientVariable:
        by_patient = series.index.nlevels == 1
        index = self.index.get_level_values("patient") if by_patient else self.index
        series = series.set_axis(series.index.astype(str)) if by_patient else series
        if (
            series.index.has_duplicates
            or index.has_duplicates
            or not index.isin(series.index).any()
        ):
            raise InputError(
                "Index the series by the study's patients, each once; or by cohort and patient."
            )
        return self._column(str(series.name or "Yours"), series.reindex(index).set_axis(self.index))

    def _cohort_rows(self, table: str) -> pd.DataFrame:
        cohorts = self.index.unique("cohort")
        frames = [self.lake.cohort_table(name, table).assign(cohort=name) for name in cohorts]
        return pd.concat([frame for frame in frames if len(frame)] or [pd.DataFrame()])

    def _mutation(self, gene: str) -> PatientVariable:
        mutated = self._cohort_rows("mutations")
        if gene.upper() not in (genes := set(map(str.upper, mutated.get("gene", [])))):
            raise InputError(f'No patient has a mutation in "{gene}". {suggest(gene, genes)}')
        sequenced = self._cohort_rows("sequenced")
        panels = sequenced["panel_genes"].fillna(gene).str.upper().str.split()
        covered = sequenced[panels.map(lambda panel: gene.upper() in panel)]
        calls = pd.concat(
            [
                mutated[mutated["gene"].str.upper() == gene.upper()].assign(call="mutated"),
                covered.assign(call="wild type"),
            ]
        )
        values = self._aligned(calls, "call").astype(pd.CategoricalDtype(MUTATION_LEVELS))
        return PatientVariable(f"{gene}{_MUTATION}", values)

    @staticmethod
    def _column(name: str, values: pd.Series) -> PatientVariable:
        if values.dtype == "category":
            return PatientVariable(
                name, values.cat.remove_unused_categories().cat.rename_categories(str)
            )
        is_number = values.dtype.kind in "iuf"
        if is_number and values.nunique() > _FEW_VALUES and not name.startswith("k="):
            return PatientVariable(name, values.astype(float))
        levels = map(level_name, sorted(set(values.dropna()), key=None if is_number else _in_order))
        texts = values.astype(object).map(level_name, na_action="ignore")
        return PatientVariable(name, texts.astype(pd.CategoricalDtype(list(dict.fromkeys(levels)))))


def level_name(value: Any) -> str:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return f"{value:g}" if is_number else words.number(value)


def calls_of(results: Results) -> pd.DataFrame:
    """Discovery's labels, and then the calls in other cohorts."""
    tables = [results.table(name) for name in ("labels", "assignments") if results.has(name)]
    if not tables:
        raise InputError(f'The study "{results.study}" gives no patient a subtype.')
    calls = pd.concat(table[[*KEY, "subtype", "confidence"]] for table in tables)
    return calls.drop_duplicates(KEY)


def samples_of(results: Results) -> pd.DataFrame:
    """The samples that stand for patients, in discovery and in validation."""
    tables = (results.table(name) for name in ("samples_used", "validation_samples"))
    used = pd.concat(
        table.reindex(columns=[*KEY, "role", "sample"]).astype(object) for table in tables
    )
    return used.loc[used["role"] != "reference", [*KEY, "sample"]].drop_duplicates()


def _in_order(level: Any) -> tuple[list[Any], str]:
    """As people sort: 9 before 10, and stage IIB before IIIA."""
    text = _STAGE.sub(
        lambda roman: str(4 if roman[0] == "iv" else len(roman[0])), str(level).lower()
    )
    parts = re.split(r"(\d+)", text)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], str(level)


def _labeling(name: str, values: pd.Series, results: Results) -> PatientVariable:
    levels = values.astype(pd.CategoricalDtype(results.groups)).cat.remove_unused_categories()
    return PatientVariable(name, levels, colours=results.colours)
