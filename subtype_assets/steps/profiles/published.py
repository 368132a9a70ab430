"""Calls by other people's classifiers, set against the study's own and against survival."""

from typing import Any

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.classifiers import read_centroids, read_templates
from subtype_assets.ingest.genes import align_values
from subtype_assets.ingest.locked_features import ids_of
from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.arrays import Floats
from subtype_assets.methods.significance import benjamini_hochberg
from subtype_assets.methods.survival.comparison import GroupTest
from subtype_assets.methods.survival.incidence import incidence_curves
from subtype_assets.methods.survival.kaplan_meier import survival_curves
from subtype_assets.methods.transfer.published import (
    MIN_COVERAGE,
    Centring,
    PublishedClassifier,
    Scaling,
    are_centred,
)
from subtype_assets.steps import tables
from subtype_assets.steps.groups import codes_of
from subtype_assets.steps.loading import KEY, aligned, load_follow_up, load_patients, state_rows
from subtype_assets.steps.transfer.validation_patients import VALIDATION_SAMPLES
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import AMOUNT, COUNT, GROUP, NUMBER, SHARE, TEXT, Table

_OF = {"classifier": TEXT, "cohort": TEXT}
PUBLISHED_CALLS = Table(
    "published_calls",
    "A patient's class by a published classifier, with its correlation or cosine.",
    {"classifier": TEXT}
    | tables.PATIENT
    | {"subtype": TEXT.optional, "score": NUMBER.optional}
    | {"p_value": SHARE.optional, "reason": TEXT.optional},
)
PUBLISHED_OVERLAP = Table(
    "published_overlap",
    "The patients whom a subtype and a published class share. `ari` is of the whole cohort.",
    _OF | {"subtype": GROUP, "level": TEXT, "patients": COUNT, "ari": NUMBER.optional},
)
PUBLISHED_TESTS = Table(
    "published_tests",
    "An exploratory test, log-rank or Gray's, of the classes of a published classifier.",
    _OF
    | {"endpoint": TEXT, "test": TEXT, "patients": COUNT, "events": COUNT}
    | {"p_value": SHARE.optional, "fdr": SHARE.optional},
)
PUBLISHED_CURVES = Table(
    "published_curves",
    "A step of the Kaplan-Meier curve of a published class, or with competing events the "
    "`estimate` of its cumulative incidence.",
    _OF
    | {"endpoint": TEXT, "level": TEXT, "time_days": AMOUNT}
    | dict.fromkeys(("at_risk", "events", "censored"), COUNT)
    | dict.fromkeys(("survival", "estimate", "lower", "upper"), SHARE.optional),
)

_LEAST_TO_CENTRE = 10


def build_calls(
    inputs: Inputs,
    name: str,
    view: str,
    path: str,
    rule: str,
    centre: Centring | None,
    centre_on: str | None,
    min_score: float | None,
) -> Result:
    """Each cohort's values as delivered, before any correction for batch.

    A frozen classifier is kept for releases, under the cohort whose features and centres it has.
    """
    has_templates = rule == "template"
    table = (read_templates if has_templates else read_centroids)(inputs.locate(path), path)
    centre = centre or ("z" if has_templates else "median" if are_centred(table.values) else "none")
    cohorts = {cohort: _delivered(inputs, view, cohort) for cohort in inputs.under("view")}
    is_frozen = bool(centre_on) or centre == "none"
    frames, coverage = [], {}
    fitted: dict[str, PublishedClassifier] = {}
    for cohort in sorted(cohorts, key=lambda own: own != centre_on):
        patients, values, features = cohorts[cohort]
        source, scale = centre_on or cohort, features["scale"][0]
        wanted = cohorts[source][2]
        if scale != wanted["scale"][0]:
            raise InputError(
                f'"{cohort}" is on another scale than "{centre_on}", whose centres do not suit '
                "it. Remove `centre_on`, or apply this classifier in another study."
            )
        if not len(patients):
            continue
        if source not in fitted:
            if source != cohort:
                raise InputError(f'`centre_on`: the study uses no patient of "{source}".')
            fitted[source] = PublishedClassifier(
                ids_of(wanted),
                scale,
                Scaling.fit(values, scale, centre, has_templates),
                table.classes,
                table.values,
                table.columns_in(wanted),
                rule,
                min_score,
                is_frozen,
            )
            if centre_on and centre != "none":
                fitted[source] = fitted[source].limited_to(values)
        calls = fitted[source].call(align_values(wanted, features, values) if centre_on else values)
        coverage[cohort] = float(calls.is_measured.any(axis=0).mean())
        found = patients.assign(
            classifier=name,
            subtype=calls.classes,
            score=calls.scores,
            p_value=calls.p_values,
            reason=calls.reasons,
        )
        if centre != "none" and len(cohorts[source][0]) < _LEAST_TO_CENTRE:
            found = found.assign(subtype=None, score=None, p_value=None, reason="too_few_to_centre")
            is_frozen = False  # The centres of so few would give their values away.
        frames.append(found)
    if max(coverage.values(), default=0) < MIN_COVERAGE:
        raise InputError(
            f"No cohort measures half of the genes of {path}, such as {table.ids.iloc[0, 0]}. Give "
            f'the view "{view}" a `genes` table that holds that kind of id.'
        )
    summary: dict[str, Any] = {"rule": rule, "centre": centre, "centre_on": centre_on}
    summary |= {"genes": len(table.ids), "classes": table.classes, "min_score": min_score}
    summary |= {"coverage": coverage, "view": view, "is_frozen": is_frozen}
    written: dict[Table, Any] = {PUBLISHED_CALLS: pd.concat(frames).sort_values(KEY)}
    return Result(written | ({tables.STATE: state_rows(**fitted)} if is_frozen else {}), summary)


def _delivered(inputs: Inputs, view: str, cohort: str) -> tuple[pd.DataFrame, Floats, pd.DataFrame]:
    """The study's patients, their values and the features. The view need not be clustered."""
    if inputs.has(own := f"validation_samples/{cohort}"):
        used = inputs.frame(own, VALIDATION_SAMPLES)
    else:
        used = inputs.frame("patients", tables.SAMPLES_USED)
    rows, values = inputs.matrix(f"view/{cohort}", tables.COHORT_VALUES)
    used = used[used["cohort"].eq(cohort) & used["role"].ne("reference")]
    used = used[used["sample"].isin(rows["sample"])]
    used = used.sort_values("view", key=lambda views: views != view, kind="stable")
    used = used.drop_duplicates(KEY).sort_values(KEY)
    at = pd.Index(rows["sample"]).get_indexer(used["sample"])
    return used[KEY], values[at], inputs.frame(f"view/{cohort}", tables.COHORT_FEATURES)


def build_comparison(inputs: Inputs, endpoints: list[str]) -> Result:
    """Discovery as a whole, with survival compared within its strata; then each other cohort."""
    ours = {
        c: inputs.frame(f"assignments/{c}", tables.ASSIGNMENTS) for c in inputs.under("assignments")
    }
    ours.pop("other_arms", None)
    if inputs.has("labels"):
        ours["discovery"] = inputs.frame("labels", tables.LABELS)
    overlap, curves = [], []
    tests: list[dict[str, Any]] = []
    for name in inputs.under("published_calls"):
        calls = inputs.frame(f"published_calls/{name}", PUBLISHED_CALLS)
        for cohort, own in ours.items():
            fixed = {"classifier": name, "cohort": cohort}
            levels = aligned(own, calls)["subtype"]
            both = own[["subtype"]].assign(level=levels.to_numpy()).dropna()
            if len(both):
                ari = adjusted_rand(codes_of(both["subtype"])[0], codes_of(both["level"])[0])
                counts = both.value_counts(sort=False).rename("patients").reset_index()
                overlap += counts.assign(ari=ari, **fixed).to_dict("records")
            is_discovery = cohort == "discovery"
            strata = (
                aligned(own, load_patients(inputs))["stratum"] if is_discovery else own["cohort"]
            )
            for endpoint in endpoints if levels.nunique() > 1 else []:
                follow_up = load_follow_up(inputs, own[KEY], endpoint, list(strata))
                is_used = levels.notna().to_numpy() & np.isfinite(follow_up.time)
                if not is_used.any():
                    continue
                outcome, groups = follow_up.take(is_used).outcome, levels[is_used].to_numpy(str)
                analysis = fixed | {"endpoint": endpoint}
                test = GroupTest.suiting(outcome)
                tests.append(
                    vars(test.chi_square(outcome, groups)) | analysis | {"test": test.family}
                )
                estimate = incidence_curves if outcome.has_competing else survival_curves
                blank = dict.fromkeys(["survival" if outcome.has_competing else "estimate"], np.nan)
                steps = estimate(outcome, groups).assign(**analysis, **blank)
                curves.append(steps.rename(columns={"group": "level", "time": "time_days"}))
    tested = pd.DataFrame(tests, columns=list(PUBLISHED_TESTS.columns))
    return Result(
        {
            PUBLISHED_OVERLAP: overlap,
            PUBLISHED_TESTS: tested.assign(
                fdr=benjamini_hochberg(tested["p_value"].to_numpy(float))
            ),
            PUBLISHED_CURVES: pd.concat(curves) if curves else [],
        },
        {"tests": len(tests)},
    )
