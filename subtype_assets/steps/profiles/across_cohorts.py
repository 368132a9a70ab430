"""Descriptions that span discovery and the validation cohorts."""

import numpy as np
import pandas as pd

from subtype_assets.methods.arrays import NO_LABEL, Floats, Ints
from subtype_assets.methods.profiles.association import clinical_associations
from subtype_assets.methods.profiles.characteristics import characteristics
from subtype_assets.methods.transfer.model import LockedView
from subtype_assets.steps import tables
from subtype_assets.steps.data.columns import pick, sample_variables, without_rare_levels
from subtype_assets.steps.groups import Groups
from subtype_assets.steps.loading import KEY, load_groups, load_view, rows_of
from subtype_assets.steps.profiles.clinical import CHARACTERISTIC, QUARTILES
from subtype_assets.steps.profiles.markers import MARKERS
from subtype_assets.steps.transfer.measured import load_measured
from subtype_assets.steps.transfer.model import load_model
from subtype_assets.steps.transfer.validation_patients import VALIDATION_SAMPLES
from subtype_assets.store.step import Inputs, Result
from subtype_assets.store.tables import COUNT, GROUP, TEXT, Table, one_of

FEATURE_QUARTILES = Table(
    "feature_quartiles",
    "A leading feature in one subtype of one cohort, on discovery's scale.",
    {"cohort": TEXT, "view": TEXT, "feature": TEXT, "subtype": GROUP, "patients": COUNT}
    | QUARTILES,
)
REFERENCE_CHARACTERISTICS = Table(
    "reference_characteristics",
    "A level of a variable, or a number, described in a cohort's cases or in its references.",
    {"cohort": TEXT, "role": one_of("cases", "references")} | CHARACTERISTIC,
)

_MOST_FOR_ALL = 16  # features of a view; the QLQ-C30 has 15 scales
_MOST_MARKERS = 8


def build_features(inputs: Inputs) -> Result:
    """Every feature of a narrow view; of a wide one, the leading markers that were measured."""
    elsewhere: dict[str, dict[str, tuple[Groups, Floats]]] = {}
    for cohort in inputs.under("assignments"):
        calls, views = load_measured(inputs, cohort)
        for view, values in views:
            elsewhere.setdefault(view.name, {})[cohort] = calls, values
    parts, groups = [], load_groups(inputs)
    for view in load_model(inputs).views:
        if view.stage or not (cohorts := elsewhere.get(view.name)):
            continue
        patients, values, features = load_view(inputs, view.name)
        labels = np.append(groups.labels, NO_LABEL)[rows_of(patients, groups.patients)]
        own = Groups(patients, labels, groups.names)
        counts = np.sum([np.isfinite(held).any(axis=0) for _, held in cohorts.values()], axis=0)
        columns = _shown(inputs, view, features["feature"], counts)
        for cohort, (who, held) in ({"discovery": (own, values)} | cohorts).items():
            chosen = pd.DataFrame(held[:, columns], columns=features["feature"].iloc[columns])
            found = clinical_associations(chosen, who.labels).quartiles
            found = found.assign(cohort=cohort, view=view.name, subtype=who.named(found["group"]))
            parts += found.to_dict("records")
    names = {"variable": "feature", "lower": "lower_quartile", "upper": "upper_quartile"}
    return Result({FEATURE_QUARTILES: pd.DataFrame(parts).rename(columns=names)})


def _shown(inputs: Inputs, view: LockedView, names: pd.Series, cohorts: Ints) -> Ints:
    """`cohorts` counts those that measure each feature. The markers that most do come first."""
    read = view.preparation.kept if view.preparation else np.arange(len(names))
    if len(read) <= _MOST_FOR_ALL:
        return read[cohorts[read] > 0]
    markers = inputs.frame(f"markers/{view.name}", MARKERS)
    markers = markers[markers["other"].isna() & markers["is_highest"]].query("direction == 'up'")
    markers = markers.assign(column=pd.Index(names).get_indexer(markers["feature"]))
    markers = markers.assign(lacking=-cohorts[markers["column"]]).query("lacking < 0")
    most = max(1, _MOST_MARKERS // max(1, markers["subtype"].nunique()))
    leading = markers.sort_values(["subtype", "lacking", "rank"]).groupby("subtype").head(most)
    return leading["column"].to_numpy()[:_MOST_FOR_ALL]


def build_references(inputs: Inputs) -> Result:
    """The study's variables, in each cohort that has references."""
    names = [name for name in inputs.frame("variables", tables.COLUMNS) if name not in KEY]
    listed = [inputs.frame("patients", tables.SAMPLES_USED)] + [
        inputs.frame(f"validation_samples/{cohort}", VALIDATION_SAMPLES)
        for cohort in inputs.under("validation_samples")
    ]
    roles = {"discovery": "cases", "validation": "cases", "reference": "references"}
    rows = []
    for used in listed:
        used = used.drop_duplicates([*KEY, "role"])
        for cohort in used.loc[used["role"] == "reference", "cohort"].unique():
            own = used.loc[used["cohort"] == cohort, [*KEY, "sample"]]
            variables = own.merge(sample_variables(inputs, cohort), how="left")
            variables = without_rare_levels(pick(variables, names))
            found = characteristics(variables, used.loc[own.index, "role"].map(roles))
            found = found.dropna(subset="group")
            rows += found.assign(cohort=cohort, role=found["group"]).to_dict("records")
    return Result({REFERENCE_CHARACTERISTICS: rows})
