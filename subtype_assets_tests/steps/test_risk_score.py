"""The score beside clinical variables, against lifelines and SciPy on the lake's own rows."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index
from scipy.stats import kruskal

from subtype_assets.report.blocks import figures_in
from subtype_assets.report.drawing import render
from subtype_assets.report.page import sections_of
from subtype_assets_tests.lakes import build, results_of
from subtype_assets_tests.steps.test_signature import DISEASE, QUICK, pair_lake


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    cohorts = {"east": DISEASE.cohort("east", 150, normals=20), "west": DISEASE.cohort("west", 90)}
    lake = pair_lake(
        tmp_path_factory.mktemp("score"),
        cohorts,
        validation="west",
        covariates=["age"],
        signature=QUICK | {"selection": "backward", "max_pairs": 4, "clinical": ["sex"]},
    )
    build(lake, draws=False)
    return lake


def scored(lake, cohort):
    scores = "select cohort, patient, score from risk_scores union all "
    scores += "select cohort, patient, risk_score from assignment_scores"
    return lake.sql(
        f"select patient, score, age, sex, time_days, is_event from ({scores}) "
        "join clinical using (cohort, patient) join endpoints using (cohort, patient) "
        f"where cohort = '{cohort}'"
    ).set_index("patient")


def cox(rows, formula):
    return CoxPHFitter().fit(rows, "time_days", "is_event", formula=formula).summary


@pytest.mark.parametrize(("cohort", "evidence"), [("east", "apparent"), ("west", "independent")])
def test_the_score_is_modelled_alone_and_with_the_columns(lake, cohort, evidence):
    rows = scored(lake, cohort)
    rows["score"] /= rows["score"].std()
    found = lake.sql(f"from score_ratios where evidence = '{evidence}'")
    found = found.set_index(["model", "variable"])["hr"]
    for model, formula in {"univariable": "score", "multivariable": "score + age + sex"}.items():
        expected = cox(rows, formula)["exp(coef)"]["score"]
        assert found[model, "risk score (per SD)"] == pytest.approx(expected, 1e-3)
    assert found["univariable", "age"] == pytest.approx(cox(rows, "age")["exp(coef)"]["age"], 1e-4)


def test_the_held_out_third_is_scored_by_the_refit(lake):
    rows = lake.sql("from score_ratios where model = 'univariable' and variable like 'risk%'")
    rows = rows.set_index("evidence")
    assert rows["patients"]["cross_validated"] == 50
    assert 1 < rows["hr"]["cross_validated"] < rows["hr"]["apparent"]


def test_each_covariate_of_the_groups_has_a_model_of_its_own(lake):
    found = lake.sql("from hazard_ratios where model = 'univariable' and cohort = 'west'")
    expected = cox(scored(lake, "west"), "age").loc["age"]
    assert found["term"].tolist() == ["age"]
    assert found[["hr", "p_value"]].iloc[0].tolist() == pytest.approx(
        expected[["exp(coef)", "p"]].tolist(), 1e-3
    )


def test_every_pair_that_backward_selection_keeps_is_significant_beside_the_others(lake):
    found = lake.sql("from pair_ratios where model = 'multivariable'")
    values = pd.read_table(lake.layout.root / "data/demo/pairs/east.log2.tsv", index_col=0).T
    used = lake.sql("from samples_used where role = 'discovery'").set_index("patient")["sample"]
    rows = scored(lake, "east")
    values = values.loc[used[rows.index]]
    for n, pair in enumerate(found.itertuples()):
        rows[f"pair{n}"] = (values[pair.first_gene] > values[pair.second_gene]).to_numpy(float)
    expected = cox(rows, " + ".join(rows.filter(like="pair")))
    assert 2 <= len(found) <= 4 and expected["p"].max() < 0.05
    np.testing.assert_allclose(found["hr"], expected["exp(coef)"], 1e-3)
    np.testing.assert_allclose(
        lake.sql("from signature_pairs")["coefficient"], expected["coef"], 1e-3
    )


def test_a_column_is_judged_as_a_predictor_and_divides_the_scores(lake):
    rows = scored(lake, "east")
    own = concordance_index(rows["time_days"], rows["age"], rows["is_event"])
    found = lake.sql(
        "from clinical_performance where cohort = 'discovery' and variable = 'age' "
        "and metric = 'c_index'"
    )
    direction = np.sign(cox(rows, "age")["coef"]["age"])
    assert found["estimate"][0] == pytest.approx(0.5 - direction * (own - 0.5), abs=1e-3)
    by_sex = lake.sql("from score_by_level where variable = 'sex'").set_index("level")
    assert by_sex["median"].to_dict() == pytest.approx(
        rows.groupby("sex")["score"].median().to_dict()
    )
    assert by_sex["p_value"].iloc[0] == pytest.approx(
        kruskal(*(part for _, part in rows.groupby("sex")["score"])).pvalue
    )


def test_references_are_described_beside_the_cases(lake):
    found = lake.sql("from reference_characteristics where variable = 'age'").set_index("role")
    expected = lake.sql(
        "select role, avg(age) as mean from patients join clinical using (cohort, patient) "
        "group by 1"
    ).set_index("role")["mean"]
    assert found["patients"].to_dict() == {"cases": 150, "references": 20}
    assert found["mean"]["references"] == pytest.approx(expected["reference"])


def test_the_figures_are_drawn_and_name_nobody(lake):
    sections = sections_of(results_of(lake, "pairs"))
    figures = {figure.name: figure for s in sections for figure in figures_in(s.blocks)}
    for name in ("ranked_scores", "clinical_roc_west", "score_by_level", "candidate_heat_map"):
        assert b"east-" not in render(figures[name], "svg")[0]
    assert figures["ranked_scores"].data["points"]["score"].is_monotonic_increasing
    ranked = figures["ranked_scores"]
    shown, each = ranked.data["points"], ranked.unpooled["points"]
    assert shown["score"].value_counts().min() >= 5 and each["score"].is_monotonic_increasing
    assert sorted(shown["time_days"]) == sorted(each["time_days"])
    heat_map = figures["candidate_heat_map"]
    z = heat_map.data["z"]
    assert heat_map.unpooled and z.iloc[0, 20:].mean() > 0 > z.iloc[0, :20].mean()
