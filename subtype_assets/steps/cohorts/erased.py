"""Keeping erased patients out of a cohort's tables and kept sources when they come again."""

from pathlib import Path
from typing import Any

import pandas as pd

from subtype_assets.audit.contents import may_hold, members_of, texts
from subtype_assets.audit.erasure.redaction import Redactor, id_columns
from subtype_assets.audit.people.person import Person, form
from subtype_assets.audit.people.tokens import Tokens
from subtype_assets.ingest.sample_map import read_sample_map
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.steps.removed import screened
from subtype_assets.store.layout import Layout
from subtype_assets.store.sources import Sources, supersede
from subtype_assets.store.step import Inputs


class Erased:
    """The erased patients whom one step's files hold. With no tokens it changes nothing.

    Parameters
    ----------
    ids
        Tables of `patient`, with `sample` where known, for all that the step has read.
    listed_in
        The one file that those ids come from, if the others hold none.
    """

    def __init__(
        self,
        inputs: Inputs,
        spec: CohortSpec,
        tokens: list[str] | None,
        *ids: pd.DataFrame,
        listed_in: str | None = None,
    ) -> None:
        self._layout = inputs.objects.layout
        self._paths: dict[str, Path] = {}
        self._listed: set[str] = set()
        self.person = Person()
        self._id_columns: list[str] = []
        if not (tokens := [*(tokens or []), *screened(inputs, "erased")]):
            return
        self._id_columns = id_columns(spec.model_dump(exclude_unset=True))
        sample_map = read_sample_map(spec, inputs.locate)
        known = Tokens(self._layout, tokens)
        self._paths = inputs.files
        own = [f if "patient" in f else sample_map.describe(f["sample"]) for f in ids]
        rows = pd.concat([sample_map.samples.rename_axis("sample").reset_index(), *own])
        rows = rows[["sample", "patient"]].fillna({"sample": ""})
        is_erased = known.covers(rows)
        others = frozenset(map(form, set(rows[~is_erased].to_numpy().ravel()) - {""}))
        named = known.named_in((t for path in self._paths.values() for t in texts(path)), others)
        self.person = Person(
            named.patients.union(rows["patient"][is_erased]),
            named.samples.union(rows["sample"][is_erased]) - {""},
            others,
        )
        if sample_map.samples["patient"].isin(self.person.patients).any():
            self._listed = {table.path for table in spec.sample_map_tables()}
        if any(frame["patient"].isin(self.person.patients).any() for frame in own):
            self._listed |= {listed_in} if listed_in else set(self._paths)

    def drop(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Without the patients' rows, and without mention of them in anyone else's."""
        if not self.person.ids:
            return frame
        frame = frame[~frame["patient"].isin(self.person.patients)].reset_index(drop=True)
        free = frame.select_dtypes(["string", object]).columns.difference(["patient", "sample"])
        scrubbed = {n: frame[n].map(self.person.scrub, na_action="ignore") for n in free}
        return frame.assign(**{name: text.astype("string") for name, text in scrubbed.items()})

    def redact_sources(self) -> dict[str, Any]:
        """Have redacted copies kept in place of the files; give the summary that records it."""
        paths = [(path, written in self._listed) for written, path in self._paths.items()]
        return keep_redacted(self._layout, self.person, paths, self._id_columns)


def keep_redacted(
    layout: Layout, person: Person, paths: list[tuple[Path, bool]], columns: list[str]
) -> dict[str, Any]:
    """Each path comes with whether the step found the patient in it."""
    copies = {}
    for path, is_listed in paths if person.ids else []:
        if may_hold(path, person, is_listed):
            copy = Redactor(person, layout.sources, columns).copy(members_of(path) or path)
            if copy != (checksum := Sources(layout).describe(path).checksum):
                copies[checksum] = copy
    for checksum, copy in copies.items():
        supersede(layout, checksum, copy)
    return {"redacted_sources": copies} if copies else {}
