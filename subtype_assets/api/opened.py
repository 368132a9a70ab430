"""A study's commit, opened for reading beside the cohorts that it was made from."""

import json
from functools import cached_property
from typing import Any

import pandas as pd

from subtype_assets.audit.lineage import Lineage
from subtype_assets.audit.people.tokens import Tokens
from subtype_assets.audit.people.withdrawn import has_withdrawn, withdrawn_of, withdrawn_since
from subtype_assets.report.patients import samples_of
from subtype_assets.report.results import KEY, Results
from subtype_assets.specs.base import validate
from subtype_assets.specs.figures import Figures
from subtype_assets.steps.data.columns import joined, spelled_alike, with_clinical
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets.store.records import Manifest


class Opened:
    """`settings` replace those of the study's `figures` block; a mapping, key by key."""

    def __init__(
        self, layout: Layout, commit: Manifest, settings: dict[str, Any] | None = None
    ) -> None:
        self.commit, self._ledger, self._objects = commit, Ledger(layout), Objects(layout)
        look = json.loads(commit.report.params.get("figures", "{}") if commit.report else "{}")
        for key, value in (settings or {}).items():
            look[key] = look.get(key, {}) | value if isinstance(value, dict) else value
        self.results = Results.committed(commit, self._objects)
        self.results.look = validate(Figures, look, "The figure")

    @property
    def is_behind(self) -> bool:
        return bool(withdrawn_since(self._ledger, self.commit))

    def shown_rows(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[~has_withdrawn(table, self._withdrawn)]

    def cohort_table(self, cohort: str, table: str) -> pd.DataFrame:
        return self._cohorts[cohort].table(table) if cohort in self._cohorts else pd.DataFrame()

    def variables(self) -> pd.DataFrame:
        used = samples_of(self.results).drop_duplicates(KEY)
        frames = []
        for name, own in self._cohorts.items():
            clinical = own.table("clinical") if own.has("clinical") else None
            rows = with_clinical(own.table("samples"), clinical, name)
            is_unused = ~rows["sample"].isin(used.loc[used["cohort"] == name, "sample"])
            frames.append(rows.iloc[is_unused.argsort(kind="stable")].drop_duplicates(KEY))
        frames = spelled_alike(frames)
        return joined(frames, list(dict.fromkeys(name for frame in frames for name in frame)))

    def other_study(self, name: str) -> Results | None:
        heads = (head for head in self._ledger.heads() if head.scope == f"studies/{name}")
        return next((Opened(self._ledger.layout, head).results.shown() for head in heads), None)

    @cached_property
    def _withdrawn(self) -> dict[str, Tokens]:
        return withdrawn_of(self._ledger, self.commit)

    @cached_property
    def _cohorts(self) -> dict[str, Results]:
        versions = Lineage.of(self._ledger, self.commit).cohorts
        return {name: Results.committed(own, self._objects) for name, own in versions.items()}
