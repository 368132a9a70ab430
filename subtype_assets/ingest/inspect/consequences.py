"""Reading the drafted cohort as a run will, and saying what comes of it."""

import pandas as pd

from subtype_assets.errors import Question
from subtype_assets.ingest import cohort as ingest
from subtype_assets.ingest.endpoints import event_flag
from subtype_assets.ingest.files import Notes, warn
from subtype_assets.ingest.inspect.draft import Draft
from subtype_assets.ingest.questionnaire import score_view
from subtype_assets.ingest.sample_doubts import odd_names, strangers, unlisted
from subtype_assets.ingest.sample_map import SampleMap, read_sample_map
from subtype_assets.ingest.samples import choose_samples
from subtype_assets.specs.cohort_blocks import Endpoint
from subtype_assets.units import DAYS


def rehearse(draft: Draft) -> None:
    """Whatever would stop a run stops `add`, so the file that it writes always runs."""
    spec, locate, said = draft.spec, draft.locate, draft.said
    notes: Notes = {}
    sample_map, ids = read_sample_map(spec, locate), {}
    for name, settings in spec.views.items():
        if view := draft.matrices.get(name):
            ingest.check_view(spec, name, view)
            if settings.ignore is None:
                _ask_about_strangers(sample_map.describe(view.samples), sample_map, settings.path)
        else:
            view = ingest.read_view(spec, name, locate)
        if settings.scale == "qlq_items":
            score_view(view, settings.path)
        warn(notes, *view.notes.get("warnings", ()))
        ids[name] = view.samples
    samples = ingest.read_samples(spec, locate, ids, notes)
    for name in ids:
        said.append(_of_samples(name, samples[samples["sample"].isin(ids[name])], sample_map))
    if spec.clinical:
        ingest.read_clinical(spec, locate, notes)
    if spec.endpoints:
        times = ingest.read_endpoints(spec, locate, notes)
        responses = ingest.read_binary_endpoints(spec, locate, notes)
        patients = samples["patient"][choose_samples(samples).isna()].unique()
        for name, endpoint in spec.endpoints.items():
            rows = responses if endpoint.response else times
            rows = rows[(rows["endpoint"] == name) & rows["patient"].isin(patients)]
            describe = _of_response if endpoint.response else _of_endpoint
            said.append(describe(draft, name, rows, len(patients) - len(rows)))
    if spec.mutations:
        calls, sequenced = ingest.read_mutations(spec, locate, notes)
        count = sequenced["patient"].nunique()
        said.append(f"{len(calls):,} non-silent mutations in {count:,} patients sequenced.")
    said += [f"Warning: {doubt}" for doubt in notes.get("warnings", ())]


def _ask_about_strangers(described: pd.DataFrame, sample_map: SampleMap, where: str) -> None:
    """A name with no digit, among ids that all have one, is no patient's id, and can be shown."""
    if odd := strangers(described, sample_map):
        question = odd_names(odd, where)
        words = [name for name in odd if not any(map(str.isdigit, name))][:8]
        message = f"{question} Among them: {', '.join(words)}." if words else str(question)
        raise Question(message, question.option, question.choices)


def _of_samples(view: str, samples: pd.DataFrame, sample_map: SampleMap) -> str:
    is_used, kinds = choose_samples(samples).isna(), samples["sample_type"]
    text = f"{view}: {int(is_used.sum()):,} patients"
    if (kinds != "unspecified").any():
        text += f" ({_counted(kinds[is_used])})"
    if not is_used.all():
        is_second = kinds.isin(kinds[is_used]) & samples["patient"].isin(
            samples["patient"][is_used]
        )
        text += f"; {_counted(kinds.mask(is_second, 'further sample')[~is_used])} left out"
    if absent := unlisted(samples, sample_map):
        text += f"; {len(absent):,} of {len(samples):,} samples have no clinical row"
    return f"{text}."


def _counted(kinds: pd.Series) -> str:
    counts = kinds.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    nouns = ("tumour", "normal", "control", "model", "recurrence", "further sample")
    return ", ".join(
        f"{count:,} {kind}{'s' if count > 1 and kind in nouns else ''}"
        for kind, count in counts[:6].items()
    )


def _of_response(draft: Draft, name: str, rows: pd.DataFrame, lacking: int) -> str:
    endpoint = draft.spec.endpoints[name]
    others = ", ".join(endpoint.non_responders)
    return (
        f"{name}: {int(rows['is_responder'].sum()):,} responders in {len(rows):,} patients, where "
        f'"{endpoint.response}" = {" or ".join(endpoint.responders)}'
        + f" (not: {others})" * bool(others)
        + f"; left out for lack of a response: {lacking:,} (`blank: non_responder` counts them)"
        * bool(lacking)
        + "."
    )


def _of_endpoint(draft: Draft, name: str, rows: pd.DataFrame, lacking: int) -> str:
    endpoint = draft.spec.endpoints[name]
    days = rows["time_days"].median()
    median = f"{days / DAYS['years']:.1f} years" if days > DAYS["years"] else f"{days:.0f} days"
    columns = " or else ".join(f'"{column}"' for column in endpoint.times)
    source = f'"{endpoint.start}" to {columns}' if endpoint.end else f"{endpoint.unit} in {columns}"
    text = (
        f"{name}: {int(rows['is_event'].sum()):,} {'deaths' if name == 'os' else 'events'} in "
        f"{len(rows):,} patients, where {_rule(endpoint, draft)}; "
        f"median follow-up {median}, to the event or censoring ({source})"
    )
    if endpoint.competing:
        values = " or ".join(endpoint.competing)
        text += f"; {int(rows['is_competing'].sum()):,} competing events ({values})"
    if endpoint.entry:
        text += f'; {int(rows["entry_days"].gt(0).sum()):,} enter late ("{endpoint.entry}")'
    if lacking:
        text += f"; left out for lack of a time or status: {lacking:,}"
    return f"{text}."


def _rule(endpoint: Endpoint, draft: Draft) -> str:
    status, events, others = endpoint.status, endpoint.event_value, endpoint.censored_value
    if status in endpoint.times:
        return f'"{status}" is filled in'
    if not events:
        held = {
            text for _, cells in draft.tables if status in cells for text in cells[status].dropna()
        }
        held -= set(endpoint.competing)
        events = sorted(text for text in held if event_flag(text, bool(endpoint.censored)))
    named = " or ".join(events or ["0" if endpoint.censored else "1"])
    return f'"{status}" = {named}' + f" (censored: {', '.join(others)})" * bool(others)
