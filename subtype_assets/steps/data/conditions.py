"""A study's SQL conditions on a cohort's samples, with `mutated('GENE', ...)` among the terms."""

import re

import pandas as pd

from subtype_assets.errors import InputError, suggest
from subtype_assets.ingest.conditions import evaluate
from subtype_assets.steps import tables
from subtype_assets.steps.data.columns import refuse_ambiguous
from subtype_assets.steps.graph.outcome_names import names_in
from subtype_assets.steps.loading import stack
from subtype_assets.store.step import Inputs

_MUTATED = re.compile(r"\bmutated\s*\(([^()]*)\)", re.IGNORECASE)


def holds(inputs: Inputs, condition: str, samples: pd.DataFrame, setting: str) -> pd.Series:
    """True, false or missing for each row of `samples`, which has a cohort and a patient."""
    terms: dict[str, pd.Series] = {}

    def as_column(call: re.Match[str]) -> str:
        name = f"_mutated_{len(terms)}"
        terms[name] = _is_mutated(inputs, samples, re.findall(r"[^\s,'\"]+", call[1]), setting)
        return name

    refuse_ambiguous(names_in(condition), samples.columns, setting)
    plain = _MUTATED.sub(as_column, condition)
    return evaluate(plain, samples.assign(**terms), f"`{setting}`")


def _is_mutated(inputs: Inputs, samples: pd.DataFrame, genes: list[str], setting: str) -> pd.Series:
    """Whether any of the genes is mutated; missing unless all were sequenced or one is."""
    if not inputs.under("mutations"):
        raise InputError(f"`{setting}` uses mutated(), which needs `mutations` in a cohort's file.")
    calls = stack(inputs, "mutations", tables.MUTATIONS)
    sequenced = stack(inputs, "mutations", tables.SEQUENCED)
    known = {gene.upper(): gene for gene in _known_genes(inputs, calls)}
    for gene in genes or [""]:
        if gene.upper() not in known:
            raise InputError(
                f'`{setting}`: the gene "{gene}" is in neither the mutation calls nor any view, so '
                f"its absence could be a misspelling. {suggest(gene, known.values())}"
            )
    wanted = {known[gene.upper()] for gene in genes}
    is_covered = [not panel or wanted <= set(panel.split()) for panel in sequenced["panel_genes"]]

    def among(rows: pd.DataFrame) -> pd.Series:
        keys = [pd.MultiIndex.from_frame(frame[["cohort", "patient"]]) for frame in (samples, rows)]
        return pd.Series(keys[0].isin(keys[1]), samples.index, "boolean")

    carries = among(calls[calls["gene"].isin(wanted)])
    return carries.where(carries | among(sequenced.loc[is_covered]))


def _known_genes(inputs: Inputs, calls: pd.DataFrame) -> list[str]:
    """The calls' own spelling comes last, and so wins."""
    views = [inputs.frame(f"view/{view}", tables.COHORT_FEATURES) for view in inputs.under("view")]
    return [*pd.concat(view["symbol"].dropna() for view in views), *calls["gene"].unique()]
