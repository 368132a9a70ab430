"""A cohort's tables, read from the files that its YAML names.

`locate` turns a path as written into a real one. Every table is canonical: the same data in any
order or format gives the same table. Counts of what was tidied go to `notes`, which holds no id.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import as_text, each, find_column, level_key, require_column
from subtype_assets.ingest.clinical import join, read_patients
from subtype_assets.ingest.endpoint_checks import check_endpoint
from subtype_assets.ingest.endpoints import in_window, read_responses, to_endpoint
from subtype_assets.ingest.files import Locate, Notes, warn
from subtype_assets.ingest.headings import heading
from subtype_assets.ingest.ids import BARCODE, require_shared_ids
from subtype_assets.ingest.mutations import read_calls
from subtype_assets.ingest.population import mark_outsiders
from subtype_assets.ingest.sample_doubts import check_samples, normal_columns
from subtype_assets.ingest.sample_map import (
    SampleMap,
    describing_columns,
    read_sample_map,
    sample_map_tables,
)
from subtype_assets.ingest.samples import UNLISTED
from subtype_assets.ingest.scale_guess import require_view_scale
from subtype_assets.ingest.sources import collapse, read_rows
from subtype_assets.ingest.variables import edit_doubts, read_variables, widen
from subtype_assets.ingest.view_files import read_matrix_view, read_table_view
from subtype_assets.ingest.views import ViewData
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.specs.cohort_blocks import Endpoint, PatientTable

_MAY_BE_OUTCOME = re.compile(
    r"(?i)time|stat|event|cens|cnsr|surv|dea[dt]|follow|day|month|year|^(os|[dpr]f[si]|dss)$"
)


def read_view(spec: CohortSpec, name: str, locate: Locate) -> ViewData:
    settings = spec.views[name]
    if settings.is_table:
        view = read_table_view(spec, settings, locate)
    else:
        view = read_matrix_view(settings, locate)
    check_view(spec, name, view)
    return view


def check_view(spec: CohortSpec, name: str, view: ViewData) -> None:
    settings = spec.views[name]
    if problem := spec.outcome_among(name, view.features["feature"]):
        raise InputError(f"{settings.path}: {problem}.")
    if not settings.is_table and (outcomes := outcome_features(view)):
        raise InputError(
            f"{settings.path} holds {', '.join(outcomes)} among its features. An outcome must not "
            "shape subtypes: name them under `ignore`, or list the features under `columns`."
        )
    require_view_scale(view.values, settings.scale, settings.path)


def outcome_features(view: ViewData) -> list[str]:
    """Features that are times or statuses, by both name and values. EFS alone is a gene."""
    times, statuses = [], []
    for place, name in enumerate(view.features["feature"].tolist()):
        if _MAY_BE_OUTCOME.search(name):
            values, told = view.values[:, place], heading(name)
            is_codes = np.isin(values[~np.isnan(values)], (0, 1, 2)).all()
            if (
                told.may_be_status
                and is_codes
                and (told.words or not name.isupper() or name == "OS")
            ):
                statuses.append(name)
            elif told.may_be_time and (told.words - {"t"} or (told.endpoint and told.unit)):
                times.append(name)
    return times + statuses


def read_samples(
    spec: CohortSpec,
    locate: Locate,
    view_samples: Mapping[str, Iterable[str]],
    notes: Notes | None = None,
) -> pd.DataFrame:
    """A row for each sample of any view: sample, patient, sample_type, is_ffpe, then the rest.

    `view_samples` gives each view's samples, by the view's name.
    """
    notes = {} if notes is None else notes
    tables = sample_map_tables(spec, locate)
    sample_map = SampleMap.of(tables)
    settled = {
        view.path for view in spec.views.values() if view.ignore is not None or view.is_table
    }
    by_view = {
        spec.views[name].path: sample_map.describe(ids) for name, ids in view_samples.items()
    }
    for path, described in by_view.items():
        sample_map.require_overlap(described, path)
        others = [p for other, d in by_view.items() if other != path for p in d["patient"]]
        if others:
            require_shared_ids(list(described["patient"]), path, others, "the other views")
        warn(notes, *check_samples(described, sample_map, path, path in settled))
    if not spec.sample_type and sample_map.samples["sample type"].isna().all():
        for table in tables:
            for column, count in normal_columns(table.cells).items():
                warn(
                    notes,
                    f'{table.name}: {count:,} rows are normal or benign by column "{column}", and '
                    f"are analysed with the rest. `sample_type: {column}` (--sample-type) leaves "
                    "them out, and `sample_type: none` keeps them.",
                )
    samples = pd.concat(by_view.values()).drop_duplicates("sample").sort_values("sample")
    samples = samples.reset_index(drop=True)
    extra = pd.DataFrame(index=samples.index)
    if spec.samples:
        rows = read_rows(spec.samples, locate, "samples")[0]
        used = [name for name in describing_columns(rows) if name and name != rows.id]
        variables = read_variables(replace(rows, cells=rows.cells.drop(columns=used)), spec)
        variables = collapse(variables.assign(sample=rows.ids), "sample", rows.name)
        listed = sample_map.listed_as(list(samples["sample"]))
        # A barcode describes itself, unless `rows` was meant to leave it out.
        is_known = pd.Index(listed).isin([*sample_map.samples.index, *sample_map.patients])
        is_known |= samples["sample"].str.fullmatch(BARCODE) & (not spec.samples.rows)
        samples["sample_type"] = samples["sample_type"].where(is_known, UNLISTED)
        extra = variables.set_index("sample").reindex(listed).set_axis(samples.index)
        extra = extra.drop(columns=[name for name in extra if name.lower() in samples])
    samples["sample_type"] = mark_outsiders(samples, spec, locate)
    extra = _with_barcode_fields(extra, samples["sample"])
    return pd.concat([samples, extra[sorted(extra)]], axis=1)


def read_clinical(
    spec: CohortSpec,
    locate: Locate,
    notes: Notes | None = None,
    origins: dict[str, pd.Series] | None = None,
) -> pd.DataFrame:
    """A row for each patient: `patient`, then every variable as float64 or string.

    `origins` gets each file's patients, indexed by the rows that their data came from.
    """
    by_file = read_patients(spec.clinical, spec, locate, read_sample_map(spec, locate))
    if origins is not None:
        origins.update((name, frame["patient"]) for name, frame in by_file)
    table = join(by_file)
    table = table.rename(columns={find_column(table, n) or n: n for n in spec.named_columns()})
    where = _clinical_name(spec)
    _require_edited_columns(spec, table, where)
    if notes is not None:
        files = [widen(rows, own) for own in spec.clinical for rows in read_rows(own, locate)]
        files += read_rows(spec.samples, locate, "samples") if spec.samples else []
        warn(notes, *dict.fromkeys(doubt for rows in files for doubt in edit_doubts(rows, spec)))
    if trial := spec.treatment:
        for name in filter(None, (trial.arm, trial.response, trial.duration, *trial.strata)):
            require_column(table, name, where)
        table[trial.arm] = _arms(table[trial.arm], trial.control, where)
    return table[sorted(table)].reset_index()


def read_endpoints(spec: CohortSpec, locate: Locate, notes: Notes | None = None) -> pd.DataFrame:
    """patient, endpoint, time_days, is_event, is_competing and entry_days, of times to events.

    A missing or negative time gives no row. Times count from the landmark, if there is one.
    """
    notes = {} if notes is None else notes
    frames = []
    for name, endpoint, table, where in _endpoint_tables(spec, locate, is_binary=False):
        times = to_endpoint(endpoint, table, where)
        warn(notes, *check_endpoint(name, endpoint, times, table, where))
        counts = {
            "time or status missing": times.isna().any(axis=1).sum(),
            "negative times left out": (times["time_days"] < 0).sum(),
            "times of zero": (times["time_days"] == 0).sum(),
        }
        usable = times[times["time_days"] >= 0].dropna()
        times, cut = in_window(endpoint, usable, table, where)
        if len(usable) and not len(times):
            raise InputError(
                f'{where}: the endpoint "{name}" has no follow-up left. Check its `entry`, '
                "`landmark` and `cutoff`."
            )
        notes |= {f"{name}: {what}": int(count) for what, count in (counts | cut).items() if count}
        frames.append(times.reset_index().assign(endpoint=name))
    types = {"time_days": float, "is_event": bool, "is_competing": bool, "entry_days": float}
    return _by_endpoint(frames, types)


def read_binary_endpoints(
    spec: CohortSpec, locate: Locate, notes: Notes | None = None
) -> pd.DataFrame:
    """patient, endpoint and is_responder."""
    notes = {} if notes is None else notes
    frames = []
    for name, endpoint, table, where in _endpoint_tables(spec, locate, is_binary=True):
        responded = read_responses(endpoint, table, where).rename("is_responder")
        if missing := int(responded.isna().sum()):
            notes[f"{name}: response missing"] = missing
        frames.append(responded.dropna().reset_index().assign(endpoint=name))
    return _by_endpoint(frames, {"is_responder": bool})


def _endpoint_tables(
    spec: CohortSpec, locate: Locate, is_binary: bool
) -> Iterator[tuple[str, Endpoint, pd.DataFrame, str]]:
    """Each endpoint of one kind by name, with the table that it reads and where that lies."""
    chosen = {name: e for name, e in spec.endpoints.items() if bool(e.response) == is_binary}
    if not chosen:
        return
    sample_map, shared = read_sample_map(spec, locate), None
    for name, endpoint in sorted(chosen.items()):
        own = spec.endpoint_table(name)
        if shared is None and (not own or (endpoint.blank != "left_out" and spec.clinical)):
            shared = join(read_patients(spec.clinical, spec, locate, sample_map))
        if not own:
            yield name, endpoint, shared, _clinical_name(spec)
            continue
        own = own.model_copy(update={"columns": endpoint.columns})
        table = join(read_patients([own], spec, locate, sample_map))
        if endpoint.blank != "left_out" and shared is not None:  # No row is a blank too.
            table = table.reindex(table.index.union(shared.index))
        yield name, endpoint, table, own.path


def _by_endpoint(frames: list[pd.DataFrame], own: Mapping[str, type]) -> pd.DataFrame:
    types = {"patient": "string", "endpoint": "string", **own}
    table = pd.concat(frames) if frames else pd.DataFrame(columns=list(types))
    return table[list(types)].astype(types).sort_values(["patient", "endpoint"], ignore_index=True)


def read_mutations(
    spec: CohortSpec, locate: Locate, notes: Notes | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Non-silent calls (sample, patient, gene, classification), and the samples sequenced.

    The second table has sample, patient and `panel_genes`: the genes that the sample's panel
    covers, separated by spaces, or missing where all were sequenced.
    """
    assert spec.mutations
    return read_calls(
        spec.mutations, locate, read_sample_map(spec, locate), {} if notes is None else notes
    )


def _clinical_name(spec: CohortSpec) -> str:
    return ", ".join(table.path for table in spec.clinical)


def _require_edited_columns(spec: CohortSpec, table: pd.DataFrame, where: str) -> None:
    """A column to rename, recode or group must exist, unless another table may hold it."""
    paths = {clinical.path for clinical in spec.clinical}
    others: list[PatientTable] = [view for view in spec.views.values() if view.is_table]
    others += filter(None, map(spec.endpoint_table, spec.endpoints))
    is_whole = not any(clinical.columns for clinical in spec.clinical)
    if spec.samples or not is_whole or any(other.path not in paths for other in others):
        return
    sources = {name: name for name in spec.recode}
    sources |= {name: group.column or name for name, group in spec.group.items()}
    sources |= {new: old for old, new in spec.rename.items()}
    for name, source in sources.items():
        if not find_column(table, name):
            require_column(table, source, where)


def _arms(column: pd.Series, control: str | None, where: str) -> pd.Series:
    """Arms as text, with the control spelled as the YAML has it."""
    if control is None:
        if (levels := column.nunique()) > 1:
            raise InputError(
                f'{where}: column "{column.name}" has {levels} arms. Name the `control`.'
            )
        return as_text(column).astype("string")
    key = level_key(control)
    arms = each(as_text(column), lambda arm: control if level_key(arm) == key else arm)
    if control not in arms:
        levels = column.nunique()
        raise InputError(
            f'{where}: none of the {levels} arms in column "{column.name}" is the `control`. '
            "Spell it as the file does."
        )
    return pd.Series(arms, column.index, "string")


def _with_barcode_fields(extra: pd.DataFrame, samples: pd.Series) -> pd.DataFrame:
    """Add the site and plate that TCGA barcodes hold. Both are names, even when all digits."""
    barcodes = [BARCODE.fullmatch(sample) for sample in samples]
    fields = {
        "site": [barcode and barcode[0][5:7] for barcode in barcodes],
        "plate": [barcode and barcode[4] for barcode in barcodes],
    }
    for name, values in fields.items():
        if given := find_column(extra, name):
            extra[given] = as_text(extra[given]).astype("string")
        elif any(values):
            extra[name] = pd.array(values, "string")
    return extra
