"""Names propose and values decide: what `add` settles or asks, and what a run refuses."""

import numpy as np
import pandas as pd
import pytest

from subtype_assets.errors import InputError, Question
from subtype_assets.ingest import cohort as ingest
from subtype_assets_tests.ingest.layouts import outcome
from subtype_assets_tests.ingest.reading import Cohort
from subtype_assets_tests.ingest.test_inspect import infer

IDS = [f"P{n:02}" for n in range(24)]
DEAD = np.arange(24) % 3 == 0
DAYS = 400 + 50 * np.arange(24)
VALUES = pd.DataFrame(
    np.random.default_rng(0).normal(8, 1, (120, 24)), [f"gene{n}" for n in range(120)], IDS
).rename_axis("gene")
MATRIX = VALUES.to_csv()


def files(matrix=MATRIX, **columns):
    return {"m.csv": matrix, "c.csv": pd.DataFrame({"id": IDS} | columns).to_csv(index=False)}


def coded(dead, alive):
    return np.where(DEAD, dead, alive)


def added(folder, given, **options):
    settings, said = infer(folder, given, **options)
    [view] = settings.pop("views").values()
    return Cohort(folder, view=view, **settings), " ".join(said)


def written(folder, given, **settings):
    return Cohort(folder, given, {"scale": "log2"}, clinical="c.csv", **settings)


def asked(folder, given, **options):
    with pytest.raises(Question) as question:
        infer(folder, given, **options)
    return question.value.option


def test_random_layouts_are_read_right_and_mostly_without_a_question(tmp_path_factory):
    seeds = [*range(58), 1299, 1395]  # The last two were once refused and misread.
    results = {seed: outcome(seed, tmp_path_factory.mktemp("draw")) for seed in seeds}
    assert {s: result for s, result in results.items() if result[0] not in ("read", "asked")} == {}
    assert sum(kind == "asked" for kind, _ in results.values()) <= 20


def test_the_consequence_is_shown(tmp_path):
    days = np.where(np.arange(24) == 1, np.nan, DAYS)
    given = files(time_days=days, Status=coded("Dead", "Alive"), relapse=coded(1, 0))
    said = added(tmp_path, given)[1]
    assert 'os: 8 deaths in 23 patients, where "Status" = Dead; median follow-up 2.7 years' in said
    assert "lack of a time or status: 1" in said and '"relapse" has no usable time' in said


def test_a_third_value_is_asked_about_and_a_new_one_refused(tmp_path):
    status = [2, 9, *coded(1, 0)[2:]]
    given = files(os_days=DAYS, os_status=status)
    assert asked(tmp_path, given) == "event"
    assert asked(tmp_path, given, event=1) == "censored"
    assert asked(tmp_path, given, event=1, censored=2) == "censored"
    cohort, _ = added(tmp_path, given, event=(1, 2), missing="os_status=9")
    assert (len(cohort.endpoints()), cohort.endpoints()["is_event"].sum()) == (23, 8)
    (tmp_path / "c.csv").write_text(files(os_days=DAYS, os_status=[3, *status[1:]])["c.csv"])
    with pytest.raises(InputError, match="1 values other than those of `event_value`"):
        cohort.endpoints()


def test_a_bare_answer_spoils_no_clear_endpoint_and_an_aimed_one_wins(tmp_path):
    given = files(OS=DAYS / 30, os_censor=coded(0, 1), pfs_days=DAYS, pfs_event=coded(1, 0))
    endpoints = infer(tmp_path, given, unit="months", event=0)[0]["endpoints"]
    assert endpoints["pfs"] == {"time": "pfs_days", "unit": "days", "event": "pfs_event"}
    assert (endpoints["os"]["unit"], endpoints["os"]["event_value"]) == ("months", ["0"])
    endpoints = infer(tmp_path, given, unit=("months", "pfs=weeks"), event=(0, "pfs=0"))[0][
        "endpoints"
    ]
    assert (endpoints["pfs"]["unit"], endpoints["pfs"]["event_value"]) == ("weeks", ["0"])


def test_naming_a_column_does_not_say_which_value_is_the_event(tmp_path):
    given = files(t=DAYS, cens=coded(1, 0))
    assert asked(tmp_path, given, endpoint="os=t,cens", unit="days") == "event"


@pytest.mark.parametrize(
    "witness",
    [
        {"outcome": coded("Died of Disease", "Living")},
        {"death_date": coded("2020-01-01", "")},
        {"cancer_death": coded("Y", "N")},
    ],
)
def test_a_status_that_another_column_contradicts(tmp_path, witness):
    given = files(os_days=DAYS, os_event=coded(0, 1), **witness)
    assert asked(tmp_path, given) == "event"
    assert added(tmp_path, given, event=0)[0].endpoints()["is_event"].tolist() == list(DEAD)
    assert added(tmp_path, given, event=1)[0].endpoints()["is_event"].tolist() == list(~DEAD)
    by_hand = {"os": {"time": "os_days", "event": "os_event", "unit": "days"}}
    with pytest.raises(InputError, match="events among the living"):
        written(tmp_path, given, endpoints=by_hand).endpoints()


def test_events_that_all_come_late_are_a_question_and_then_a_warning(tmp_path):
    given = files(os_days=DAYS, os_status=(DAYS > 900).astype(int))
    assert asked(tmp_path, given) == "event"
    assert "Warning: The endpoint" in added(tmp_path, given, event=1)[1]


@pytest.mark.parametrize(
    ("times", "unit", "message"),
    [
        (DAYS, "years", "over 120 years"),
        (2000 + np.arange(24) % 5, "days", "calendar years"),
        (20200101 + np.arange(24), "days", "holds dates"),
        (coded(DAYS, np.nan), "days", "no time for 16 of the 16"),
        (coded(np.nan, DAYS), "days", "no time for 8 of the 8"),
    ],
)
def test_times_that_cannot_be_follow_up(tmp_path, times, unit, message):
    by_hand = {"os": {"time": "t", "event": "dead", "unit": unit}}
    with pytest.raises(InputError, match=message):
        written(tmp_path, files(t=times, dead=coded(1, 0)), endpoints=by_hand).endpoints()


def test_dates_that_read_both_ways(tmp_path):
    given = files(
        diagnosis_date="01/02/2020", death_date=coded("01/03/2020", ""), last_seen="01/04/2020"
    )
    assert asked(tmp_path, given) == "dates"
    for order, (died, lived) in {"day_first": (29, 60), "month_first": (1, 2)}.items():
        times = added(tmp_path, given, dates=order)[0].endpoints()
        assert times["time_days"].tolist() == list(coded(died, lived))
        assert times["is_event"].tolist() == list(DEAD)


def test_row_numbers_are_not_taken_for_ids_in_a_file_written_by_hand(tmp_path):
    table = ",case_no,age\n" + "".join(f"{n},{9 - n},50\n" for n in range(1, 9))
    with pytest.raises(InputError, match='could be in "unnamed" or in "case_no"'):
        written(tmp_path, {"c.csv": table}).clinical()


def test_columns_that_no_table_lists(tmp_path):
    given = files(VALUES.assign(variance=1.5).to_csv(), age=50)
    assert asked(tmp_path, given) == "ignore"
    assert len(added(tmp_path, given, ignore="var*")[0].samples()) == 24
    assert len(added(tmp_path, given, ignore="none")[0].samples()) == 25
    with pytest.raises(InputError, match="named unlike the rest"):
        written(tmp_path, given).samples()
    given["c.csv"] = given["c.csv"].replace("P1", "Q-1").replace("P2", "Q-2")
    assert "14 of 24 samples have no clinical row" in added(tmp_path, given | {"m.csv": MATRIX})[1]


def test_outcomes_beside_the_genes(tmp_path):
    wide = VALUES.T.assign(futime=DAYS, fustat=coded(1, 0), Age=60).rename_axis("id")
    cohort, _ = added(tmp_path, {"m.csv": wide.to_csv()}, unit="days")
    assert cohort.matrix().shape == (24, 120) and cohort.endpoints()["is_event"].sum() == 8
    with pytest.raises(InputError, match="futime, fustat among its features"):
        Cohort(tmp_path, view={"scale": "numeric"}).view()


def test_normal_tissue_in_any_column(tmp_path):
    kinds = coded("Benign", "Carcinoma")
    assert "16 patients (16 carcinoma); 8 normals" in added(tmp_path, files(specimen=kinds))[1]
    assert "8 rows are normal or benign" in added(tmp_path, files(group=kinds))[1]
    assert "8 normals left out" in added(tmp_path, files(group=kinds), sample_type="group")[1]
    assert "normal" not in added(tmp_path, files(specimen=kinds), sample_type="none")[1]


def test_types_that_cannot_be_ranked(tmp_path):
    given = files(patient=np.arange(24) // 2, sample_type=["core", "margin"] * 12)
    given["c.csv"] = given["c.csv"].replace("id,", "sample,")
    assert asked(tmp_path, given) == "tumour"
    assert "12 patients (12 tumours); 12 margin left" in added(tmp_path, given, tumour="core")[1]


def test_unknown_classes_stages_and_recodes_are_not_passed_over(tmp_path):
    calls = "Hugo_Symbol,Variant_Classification,Tumor_Sample_Barcode\n"
    calls += "A,frameshift_variant,P00\nB,Complex,P01\nC,3'UTR,P02\n"
    given = files(stage=["Ⅲ", "IIID", "IIIA(N2)", "pStage 3b", "limited", *["II"] * 19])
    assert asked(tmp_path, given | {"x.csv": calls}) == "non_silent"
    cohort, said = added(tmp_path, given | {"x.csv": calls}, non_silent="Complex")
    assert cohort.mutations()[0]["gene"].tolist() == ["A", "B"]
    assert (cohort.clinical()["stage"] == "III").sum() == 4 and '"stage" has 1 cells' in said
    cohort, notes = written(tmp_path, given, recode={"stage": {"limted": "I"}}), {}
    ingest.read_clinical(cohort.spec, cohort.locate, notes)
    assert "no cell holds them" in notes["warnings"][0]


def test_many_gaps_do_not_make_a_measure_text(tmp_path):
    ages = 40 + np.arange(24)
    assert added(tmp_path, files(age=coded("ND", ages)))[0].clinical()["age"].count() == 16
    assert asked(tmp_path, files(age=coded("withheld", ages))) == "missing"


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        (0.4 * (VALUES - 8), "log2"),
        (VALUES.assign(P03=2 ** VALUES["P03"]), "log2"),
        (VALUES.sub(VALUES.mean(axis=1), axis=0).div(VALUES.std(axis=1), axis=0), "numeric"),
    ],
    ids=["log ratios", "one unlogged sample", "z-scores"],
)
def test_scales(tmp_path, values, scale):
    assert added(tmp_path, {"tpm.csv": values.to_csv()})[0].view().scale == scale


def test_proteins_with_zeros_in_wide_and_long_form(tmp_path):
    intensities = (1000 * 2**VALUES).round().mask(VALUES < 7, 0)
    matrix = added(tmp_path, {"lfq.csv": intensities.to_csv()})[0].matrix()
    assert matrix.isna().sum().sum() == (VALUES < 7).sum().sum()
    long = VALUES[:5].stack().rename_axis(["Assay", "SampleID"]).rename("NPX").swaplevel()
    matrix = added(tmp_path, {"npx.csv": long.to_csv()})[0].matrix()
    np.testing.assert_allclose(matrix, VALUES[:5].T, rtol=1e-6)


def test_cdisc_codes_for_questionnaire_items(tmp_path):
    rows = [f"{i},EORTC,EOR01{item:02},2" for i in IDS[:3] for item in range(1, 31)]
    said = infer(tmp_path, {"adqs.csv": "\n".join(["USUBJID,PARCAT1,PARAMCD,AVAL", *rows])})[1]
    assert said[-1] == "quality_of_life: 3 patients."


def test_a_status_left_blank_for_the_living(tmp_path):
    given = files(os_days=DAYS, death=coded("yes", ""))
    assert asked(tmp_path, given) == "endpoint"
    endpoints = {"os": {"time": "os_days", "event": "death", "unit": "days"}}
    with pytest.raises(InputError, match="no status for 16 patients"):
        written(tmp_path, given, endpoints=endpoints).endpoints()


def test_a_code_for_an_unknown_time(tmp_path):
    given = files(os_days=np.where(np.arange(24) < 2, 9999, DAYS), os_event=coded(1, 0))
    with pytest.raises(Question, match="several times of 9999"):
        infer(tmp_path, given)
    assert len(added(tmp_path, given, missing=["os_days=9999"])[0].endpoints()) == 22


@pytest.mark.parametrize("kinds", [("N", "T"), ("control", "tumor")])
def test_short_words_for_normal_tissue_count_beside_a_tumour(tmp_path, kinds):
    tissue = np.where(np.arange(24) < 6, *kinds)
    given = files(tissue=tissue, smoker=coded("Y", "N"), os_days=DAYS, os_event=coded(1, 0))
    said = added(tmp_path, given)[1]
    assert "18 patients (18 tumours)" in said and "6 deaths in 18 patients" in said
    assert "smoker" not in said
