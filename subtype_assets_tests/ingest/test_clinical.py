import pandas as pd
import pytest

from subtype_assets.errors import InputError
from subtype_assets.ingest.cohort import read_clinical
from subtype_assets_tests.ingest.reading import CLINICAL, COUNTS, OS, Cohort

MESSY = {
    "shuffled": "sex,dead,id,days,age\nF,1,S3,30,\nM,0,S2,1250,70\nF,1,S1,100,61.5\n",
    "European": "id;age;sex;days;dead\nS1;61,5;F;100;1\nS2;70;M;1.250;0\nS3;-;F;30;1\n",
    "title, gaps and total": "Trial 7\n\n"
    + CLINICAL.replace("\nS2", "\n,,,,\nS2")
    + "Total,,,9,2\n",
    "portal words": "id,age,sex,DAYS,Dead\nS1,61.5,F,100,1:DECEASED\nS2,70,M,1250,0:LIVING\n"
    "S3,[Not Available], F ,30,1:DECEASED\n",
    "R's short header": CLINICAL.removeprefix("id,"),
    "identical rows": CLINICAL + "S1,61.50,F,100,1\n",
}


def cohort_of(folder, clinical, **settings):
    return Cohort(folder, {"m.csv": COUNTS, "c.csv": clinical}, **{"clinical": "c.csv"} | settings)


@pytest.mark.parametrize("form", MESSY)
def test_messy_tables_equal_clean_ones(tmp_path, form):
    clean = cohort_of(tmp_path, CLINICAL, endpoints=OS)
    clinical, endpoints = clean.clinical(), clean.endpoints()
    assert clinical.loc["S2"].tolist() == [70, 1250, 0, "M"]
    assert endpoints.iloc[0].tolist() == ["S1", "os", 100, True, False, 0]
    messy = cohort_of(tmp_path, MESSY[form], endpoints=OS)
    pd.testing.assert_frame_equal(messy.clinical(), clinical)
    pd.testing.assert_frame_equal(messy.endpoints(), endpoints)
    assert not messy.clinical().attrs


def test_conflicting_rows_are_refused_by_row_and_column(tmp_path):
    with pytest.raises(InputError, match=r'c.csv: rows 3 and 5 .* column "age"') as refusal:
        cohort_of(tmp_path, CLINICAL + "S2,71,M,1250,0\n").clinical()
    assert "S2" not in str(refusal.value)


def test_a_stray_leading_zero_does_not_turn_measurements_into_codes(tmp_path):
    values = ["08", "17.5", *range(20, 60)]
    text = "id,pack_years\n" + "".join(f"p{n},{value}\n" for n, value in enumerate(values))
    assert cohort_of(tmp_path, text).clinical()["pack_years"][["p0", "p1"]].tolist() == [8, 17.5]


def test_none_is_a_level_and_padded_codes_are_text(tmp_path):
    table = cohort_of(
        tmp_path, "id,drug,site\n007,None,05\n8,Aspirin,44\n9,aspirin,44\n"
    ).clinical()
    assert table.loc["007"].tolist() == ["None", "05"]
    assert table["drug"].nunique() == 2


def test_files_join_by_id_and_may_not_contradict_each_other(tmp_path):
    files = {"c.csv": CLINICAL, "d.csv": "id,ecog,age\ns3,2,55\ns1,0,61.5\n"}
    cohort = Cohort(tmp_path, files, clinical=["c.csv", "d.csv"])
    assert cohort.clinical().loc["S3", ["age", "ecog"]].tolist() == [55, 2]
    read_clinical(cohort.spec, cohort.locate, origins=(origins := {}))
    assert origins["d.csv"].to_dict() == {2: "S3", 3: "S1"}
    for text, message in [("id,age\nS1,62\n", "contradicts"), ("id,x\nQ1,1\n", "no id in common")]:
        with pytest.raises(InputError, match=message):
            Cohort(tmp_path, {"d.csv": text}, clinical=["c.csv", "d.csv"]).clinical()


def test_rename_recode_and_group(tmp_path):
    text = "id,Years,hist,ajcc,stage\nA,64.9,Adeno,3b,Stage IIIA\nB,65,other,Stage X,STAGE IV\n"
    table = cohort_of(
        tmp_path,
        text,
        rename={"years": "age"},
        recode={"hist": {"adeno": "LUAD", "other": None}},
        group={"elderly": {"column": "age", "at": 65}, "ajcc": "stage"},
    ).clinical()
    assert table.drop(columns="age").fillna("").to_dict("list") == {
        "ajcc": ["III", ""],
        "elderly": ["<65", ">=65"],
        "hist": ["LUAD", ""],
        "stage": ["III", "IV"],
    }
    with pytest.raises(InputError, match='Did you mean "hist"'):
        cohort_of(tmp_path, text, recode={"histo": {"a": "b"}}).clinical()


def test_visits_and_long_form(tmp_path):
    text = "id,visit,test,result\nA,2,hb,9\nA,1,hb,12\nA,1,ldh,200\nB,3,hb,14\n"
    table = {"path": "c.csv", "visit": "visit", "parameter": "test", "value": "result"}
    clinical = Cohort(tmp_path, {"c.csv": text}, clinical=table).clinical()
    assert clinical.fillna(-1).to_dict("list") == {"hb": [12], "ldh": [200]}
    clinical = Cohort(tmp_path, {"c.csv": text}, clinical=table | {"baseline_visit": 3}).clinical()
    assert clinical["hb"].tolist() == [12, 14]


def test_who_missed_baseline_keeps_only_what_never_changes(tmp_path):
    text = "id,week,arm,ecog\nA,0,x,0\nA,8,x,2\nB,8,y,3\nC,0,y,1\n"
    table = {"path": "c.csv", "visit": "week"}
    clinical = Cohort(tmp_path, {"c.csv": text}, clinical=table).clinical()
    assert clinical["arm"].tolist() == ["x", "y", "y"]
    assert clinical["ecog"].fillna(-1).tolist() == [0, -1, 1]
    for changed in (text.replace(",0,", ",4,"), text.replace("A,8,x,2\n", "")):
        with pytest.raises(InputError, match="`baseline_visit`"):
            Cohort(tmp_path, {"c.csv": changed}, clinical=table).clinical()


def test_rows_by_sample_give_the_tumours_values(tmp_path):
    text = "sample,purity\nTCGA-AA-0001-11,0\nTCGA-AA-0001-01,0.8\nTCGA-AA-0002-11,0.1\n"
    assert cohort_of(tmp_path, text).clinical()["purity"].to_dict() == {
        "TCGA-AA-0001": 0.8,
        "TCGA-AA-0002": 0.1,
    }


def test_the_control_arm_must_exist(tmp_path):
    trial = cohort_of(tmp_path, CLINICAL, treatment={"arm": "DEAD", "control": 0})
    assert trial.clinical()["DEAD"].tolist() == ["1", "0", "1"]
    with pytest.raises(InputError, match="is the `control`"):
        cohort_of(tmp_path, CLINICAL, treatment={"arm": "sex", "control": "X"}).clinical()


@pytest.mark.parametrize(
    ("cells", "status", "events"),
    [
        ("0 1 2", {"censored": "s"}, [True, False, False]),
        ("Dead alive DECEASED", {"event": "s"}, [True, False, True]),
        ("TRUE FALSE TRUE", {"censored": "s"}, [False, True, False]),
        ("2 1 2", {"event": "s", "event_value": 2}, [True, False, True]),
        ("Yes No Yes", {"event": "s", "event_value": True}, [True, False, True]),
    ],
)
def test_ways_to_record_an_event(tmp_path, cells, status, events):
    text = "id,t,s\n" + "".join(f"S{n},2,{cell}\n" for n, cell in enumerate(cells.split()))
    table = cohort_of(
        tmp_path, text, endpoints={"os": {"time": "t", "unit": "months"} | status}
    ).endpoints()
    assert table["is_event"].tolist() == events
    assert set(table["time_days"]) == {60.875}


def test_events_coded_one_and_two_are_not_guessed(tmp_path):
    with pytest.raises(InputError, match='"dead" has 1 values other than 0 and 1'):
        cohort_of(tmp_path, CLINICAL.replace("1250,0", "1250,2"), endpoints=OS).endpoints()


def test_unusable_times_are_counted(tmp_path):
    notes = {}
    table = cohort_of(tmp_path, "id,days,dead\nA,-1,1\nB,0,0\nC,5,\n", endpoints=OS).endpoints(
        notes
    )
    assert table["patient"].tolist() == ["B"]
    assert "1 patients whose time is negative" in notes.pop("warnings")[0]
    assert sorted(notes.values()) == [1, 1, 1]


def test_endpoints_from_a_long_table(tmp_path):
    text = "USUBJID,PARAMCD,AVAL,CNSR\nS1,OS,9,1\nS1,PFS,4,0\nS2,os,7,0\n"
    own = {"path": "tte.csv", "time": "AVAL", "censored": "CNSR", "unit": "days"}
    endpoints = {name: own | {"rows": f"PARAMCD = '{name.upper()}'"} for name in ("os", "pfs")}
    assert Cohort(
        tmp_path, {"tte.csv": text}, endpoints=endpoints
    ).endpoints().to_numpy().tolist() == [
        ["S1", "os", 9, False, False, 0],
        ["S1", "pfs", 4, True, False, 0],
        ["S2", "os", 7, True, False, 0],
    ]


def test_only_sequenced_samples_can_be_wild_type(tmp_path):
    maf = (
        "#version 2.4\nhugo_symbol\tVariant_Classification\tTumor_Sample_Barcode\tnote\n"
        'TP53\tMissense_Mutation\tTCGA-AA-0001-01\t5" end\n'
        "TP53\tMissense_Mutation\tTCGA-AA-0001-01\t\n"
        "MYC\tSplice_Site\tTCGA-AA-0001-02\t\nKRAS\tSilent\tTCGA-AA-0002-01\t\n"
        "Unknown\tSplice_Site\tTCGA-AA-0002-01\t\n"
    )
    files = {"x.maf": maf, "done.txt": "sample\nTCGA-AA-0002-01\nTCGA.AA.0003.01\n"}
    mutations = {"path": "x.maf", "sequenced": "done.txt"}
    calls, sequenced = Cohort(tmp_path, files, mutations=mutations).mutations()
    assert calls.to_numpy().tolist() == [
        ["TCGA-AA-0001-01", "TCGA-AA-0001", "TP53", "Missense_Mutation"]
    ]
    assert sequenced["patient"].tolist() == ["TCGA-AA-0001", "TCGA-AA-0002", "TCGA-AA-0003"]


def test_stray_text_among_measurements_is_refused_until_recoded(tmp_path):
    text = "id,age\n" + "".join(f"S{n},{40 + n}\n" for n in range(20)) + "S99,>89\n"
    with pytest.raises(InputError, match='"age" has text in 1 of its cells, first in row 22'):
        cohort_of(tmp_path, text).clinical()
    assert cohort_of(tmp_path, text, recode={"age": {">89": 90}}).clinical().loc["S99", "age"] == 90


def test_a_table_on_its_side_does_not_leak_its_header(tmp_path):
    with pytest.raises(InputError, match='no column "days"') as refusal:
        cohort_of(tmp_path, "id,ALICE,BOB\ndays,1,5\n", endpoints=OS).endpoints()
    assert "ALICE" not in str(refusal.value)
