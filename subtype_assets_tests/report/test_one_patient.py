"""Nothing that is handed on without data shows one patient's profile or clinical values."""

import json

import numpy as np
import pandas as pd
import pytest

from subtype_assets import InputError, Lake
from subtype_assets.methods.profiles.association import clinical_associations
from subtype_assets.methods.transfer.locked import LockedClassifier
from subtype_assets.methods.transfer.model import LockedModel
from subtype_assets.methods.transfer.rules import RULES
from subtype_assets.report.blocks import Figure, pooled
from subtype_assets.report.lookup import lookup_json
from subtype_assets.steps import tables
from subtype_assets_tests import multiview
from subtype_assets_tests.lakes import build, build_one, results_of, write
from subtype_assets_tests.stateful.world import STYLES, World


def arrays_in(fitted):
    if isinstance(fitted, np.ndarray):
        yield from np.atleast_2d(fitted)
    elif isinstance(fitted, list) or hasattr(fitted, "__dict__"):
        for part in fitted if isinstance(fitted, list) else vars(fitted).values():
            yield from arrays_in(part)


@pytest.mark.parametrize("rule", RULES)
def test_no_vector_of_a_trees_model_follows_an_outlier(rule):
    random, labels = np.random.default_rng(0), np.arange(90) % 3
    values = random.normal(size=(3, 200))[labels] + random.normal(size=(90, 200))
    departure = random.normal(0, 4, 200)
    values[0] += departure
    model = LockedClassifier.fit(values, labels, 0, RULES[rule], [[0, 1], 2])
    whole = [row for row in arrays_in(model) if len(row) == 200 and row.std()]
    assert whole or rule in ("rank", "template")
    assert all(abs(np.corrcoef(row, departure)[0, 1]) < 0.6 for row in whole)


def test_a_group_of_a_few_has_no_clinical_profile():
    labels = np.array([0] * 10 + [1] * 10 + [2] * 4)
    clinical = pd.DataFrame({"age": np.arange(24.0) + 40, "sex": ["F", "M"] * 12})
    found = clinical_associations(clinical, labels)
    assert {*found.cells["group"], *found.quartiles["group"]} == {0, 1}
    assert set(found.variables["patients"]) == {20}


def test_heat_maps_pool_patients_within_their_groups():
    z = pd.DataFrame([[*range(12), 100, 100, 130, 7]])
    figure = pooled(Figure("x", "", print, {"z": z, "sizes": {"A": 12, "B": 3, "C": 1}}), "z")
    np.testing.assert_array_equal(figure.data["z"], [[2] * 5 + [8] * 7 + [110] * 3 + [np.nan]])
    assert figure.unpooled["z"] is z


def test_a_subtype_of_one_is_neither_learned_nor_profiled_nor_released(tmp_path):
    world, lake = World(STYLES[0]), Lake(tmp_path)
    world.studies["main"] |= {"k": 4, "min_subtype_size": 1, "keep_suspect_samples": True}
    world.write(tmp_path)
    values = pd.read_csv(path := tmp_path / "data/found.values.tsv", sep="\t", index_col=0)
    values.iloc[:, 5] = np.random.default_rng(0).uniform(0, 30, len(values)).round(3)
    values.to_csv(path, sep="\t")
    build(lake)
    assert lake.sql("select min(patients) from subtypes").iloc[0, 0] == 1
    state = build_one(lake, "studies/main/model")(tables.STATE)["json"][0]
    assert len(LockedModel.from_state(json.loads(state)).caller.classifier.classes) == 3
    page = (lake.layout.reports / "main.html").read_text()
    assert "Profiles of the groups" in page and "figure-markers" not in page
    with pytest.raises(InputError, match="min_subtype_size"):
        lake.release("main")


def test_the_look_up_tells_nothing_of_one_or_two_patients(tmp_path):
    lake = Lake(tmp_path)
    clinical = multiview.add_cohort(lake, "east", 60, ("mrna", "flags", "cnv"))
    others = clinical["patient"][clinical["planted"] == "p0"].tolist()[1:]

    def read(name):
        return pd.read_csv(tmp_path / f"cohorts/east.{name}", sep="\t")

    flags, calls = read("flags.tsv"), read("maf")
    flags.iloc[0, 1:] = [1] + [0] * 59
    write(lake, "cohorts/east.flags.tsv", flags)
    write(lake, "cohorts/east.cnv.tsv", read("cnv.tsv").drop(columns=others))
    write(lake, "cohorts/east.maf", calls[~calls["Tumor_Sample_Barcode"].isin(others)])
    write(lake, "studies/s.yaml", {"discovery": "east", "classes": "planted"})
    build(lake, draws=False)
    sheets = {
        sheet["title"]: np.array(sheet["columns"], float).reshape(len(sheet["columns"]), -1, 3)
        for sheet in json.loads(lookup_json(results_of(lake, "s")))["sheets"]
    }
    assert np.isnan(sheets["flags"][1:, 0]).all() and np.isfinite(sheets["flags"][1:, 1:]).all()
    patients, means, _, effects, _ = sheets["cnv"]
    assert (np.isnan(means) == (patients == 1)).all() and np.isnan(effects).all()
    marked = lake.sql("from markers").groupby("view")["subtype"].nunique()
    assert (marked["mrna"], marked["cnv"]) == (3, 2)
    assert sorted(np.nan_to_num(sheets["Mutations"][0, 0])) == [0, 20, 20]
