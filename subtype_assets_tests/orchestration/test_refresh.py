"""Redoing exactly what changed, through `Lake.run` and Dagster."""

import shutil
import subprocess
import sys

import dagster as dg
import pandas as pd
import pytest

from subtype_assets import InputError, Lake
from subtype_assets.orchestration.instance import open_instance
from subtype_assets.store.ledger import Ledger
from subtype_assets_tests.lakes import add_cohort, build, edit, subtype, write
from subtype_assets_tests.orchestration.edits import change_clinical, contents, deliver, follow_up

LABELS = "select patient, subtype from labels order by patient"
LEARNED = ("harmonised", "prepared", "base_partitions", "labels", "structure", "enrichment")


def own(keys):
    return {key.split("/", 2)[2] for key in keys if key.startswith("studies/")}


def test_an_idle_run_loads_no_heavy_library(lake):
    script = (
        "import sys; from subtype_assets import Lake; lake = Lake(sys.argv[1]);"
        "print(lake.run().number, lake.status().stale,"
        "{'dagster', 'pandas', 'numpy', 'pyarrow', 'duckdb'} & set(sys.modules))"
    )
    said = subprocess.check_output([sys.executable, "-c", script, lake.layout.root], text=True)
    assert said == "None [] set()\n"


def test_follow_up_redoes_no_clustering_and_dagster_records_each_build(lake):
    follow_up(lake)
    reasons = {entry.asset: entry.reason for entry in lake.status().stale}
    assert reasons["cohorts/north/endpoints"] == "file changed: ../data/demo/north.clinical.tsv"
    built = lake.run().built
    assert {"survival", "report"} <= own(built)
    assert not [name for name in own(built) if name.startswith(LEARNED)]
    with open_instance(lake.layout) as instance:
        assert not instance.telemetry_enabled
        for key in (dg.AssetKey(key.split("/")) for key in built):
            assert instance.get_latest_materialization_event(key)
            check = instance.get_latest_asset_check_evaluation_record(
                dg.AssetCheckKey(key, "schema")
            )
            assert check.status.name == "SUCCEEDED"
        survival = instance.get_latest_materialization_event(
            dg.AssetKey(["studies", "small", "survival"])
        )
    assert "⟦" not in str(survival.asset_materialization.metadata)


def test_one_learners_setting_rebuilds_no_other_and_going_back_reuses(lake):
    before = contents(lake)
    edit(lake, "studies/small.yaml", learners={"kmeans": {"starts": 3}, "hierarchical": {}})
    assert lake.status().stale[0].reason == "settings changed: settings"
    assert {n for n in own(build(lake)) if "base_" in n} == {"base_partitions/kmeans"}
    edit(lake, "studies/small.yaml", learners=["kmeans", "hierarchical"])
    assert build(lake) == ["studies/small/publish", "studies/small/report"]
    assert contents(lake) == before


def test_the_same_data_reordered_is_no_new_version(lake, history):
    deliver(lake, reversed(range(70)))
    assert not own(lake.run().built)
    assert lake.sql("from cohort_versions")["version"].tolist() == [1]


def test_new_patients_keep_the_names_and_the_diff_accounts_for_everyone(lake):
    before = lake.sql(LABELS)
    deliver(lake, range(5, 120))
    build(lake)
    both = before.merge(lake.sql(LABELS), on="patient")
    assert (both["subtype_x"] == both["subtype_y"]).all()
    changes = lake.diff("small").details["change"].value_counts().to_dict()
    assert changes == {"stayed": 65, "came": 50, "left": 5}
    cohort = lake.diff("north").details.query("part == 'patients'")
    assert cohort.groupby("change")["id"].nunique().to_dict() == {"came": 50, "left": 5}
    report = (lake.layout.reports / "small.html").read_text()
    assert "50 patients came and 5 patients left" in report
    assert "north-00" not in report
    assert subtype(lake, "diff", "small").stdout.count("north-00") == 55


def test_a_split_gets_new_names_and_the_earlier_partition_regains_its_own(lake):
    before = lake.sql(LABELS)
    edit(lake, "studies/small.yaml", k=2)
    build(lake)
    assert not set(lake.sql(LABELS)["subtype"]) >= set(before["subtype"])
    assert set(lake.sql(LABELS)["subtype"]) - set(before["subtype"])
    edit(lake, "studies/small.yaml", k=4)
    build(lake)
    pd.testing.assert_frame_equal(lake.sql(LABELS), before)


def test_a_cohorts_diff_shows_the_value_that_changed(lake):
    change_clinical(lake, age=lambda table: table["age"].mask(table.index == 2, 30))
    build(lake, "north")
    [row] = lake.diff("north", 1, 2).details.itertuples()
    assert (row.part, row.id, row.item, row.after) == ("clinical", "north-00003", "age", 30)


def test_pinned_and_earlier_results_outlive_their_files_and_a_clean(lake, history):
    before = lake.sql(LABELS)
    deliver(lake, range(90))
    build(lake, "north")
    shutil.rmtree(lake.layout.root / "data")
    (lake.layout.cohorts / "north.yaml").unlink()
    edit(lake, "studies/small.yaml", discovery=["north@2"])
    assert lake.status().removed == ["cohorts/north"]
    assert lake.run().retired == ["cohorts/north"]
    lake.clean()
    assert len(lake.sql(LABELS)) == 90
    pd.testing.assert_frame_equal(lake.sql(LABELS, at=1), before)
    assert lake.run().number is None


def test_a_failing_validation_cohort_does_not_block_its_study(lake, history):
    add_cohort(lake, "trial_a", 40)
    change_clinical(lake, "trial_a", pfi_event=7)
    edit(lake, "studies/small.yaml", validation=["trial_*"])
    done = lake.run(check=False)
    assert [problem.split(":")[0] for problem in done.problems] == ["cohorts/trial_a/endpoints"]
    assert [study.name for study in done.studies] == ["small"]
    assert "Validation in trial_a" in lake.sql("from skipped")["analysis"].tolist()
    status = lake.status()
    assert status.problems == done.problems
    assert not own(entry.asset for entry in status.stale)


def test_a_failed_refresh_leaves_the_last_good_results_and_clean_frees_its_work(lake, history):
    before, report = contents(lake, "studies"), (lake.layout.reports / "small.html").read_text()
    edit(lake, "studies/small.yaml", features={"most_variable": 50}, covariates=["no_such_column"])
    assert lake.run(check=False).problems
    assert contents(lake, "studies") == before
    assert (lake.layout.reports / "small.html").read_text() == report
    assert lake.clean()[0] > 0
    edit(lake, "studies/small.yaml", covariates=[])
    assert "prepared/mrna" in own(build(lake))


def test_a_figure_that_fails_holds_back_no_table(lake, history, monkeypatch):
    report = lake.layout.reports / "small.html"
    edit(lake, "studies/small.yaml", k=2)
    with monkeypatch.context() as faulty:
        faulty.setattr("subtype_assets.report.page.render_all", lambda *_: 1 / 0)
        [problem] = lake.run(check=False).problems
    assert problem.startswith("studies/small/report: ")
    assert lake.sql(LABELS)["subtype"].nunique() == 2
    assert not report.exists()
    assert "not drawn" in (lake.layout.reports / "index.html").read_text()
    assert lake.verify().breaks == []
    assert lake.run().built == ["studies/small/report"]
    lake.clean()
    assert report.exists() and lake.verify().breaks == []


def files_of(lake):
    return {path: path.read_bytes() for path in lake.layout.store.glob("[lo]*/*")}


def test_a_missing_file_and_an_unknown_key_each_give_one_message_and_write_nothing(lake):
    before = files_of(lake)
    edit(lake, "studies/small.yaml", ensembel="vote")
    unknown = subtype(lake, "run")
    write(lake, "studies/small.yaml", {"discovery": ["north"]})
    (lake.layout.root / "data/demo/north.maf").unlink()
    missing = subtype(lake, "run")
    for done, words in ((unknown, 'Did you mean "ensemble"?'), (missing, 'maf" does not exist')):
        [message] = done.stderr.splitlines()
        assert (done.returncode, words in message) == (1, True)
    assert files_of(lake) == before


def test_a_table_that_fails_its_schema_gives_one_message_and_changes_no_result(lake, history):
    before = contents(lake)
    change_clinical(lake, pfi_event=7)
    done = subtype(lake, "run")
    [message] = done.stderr.splitlines()
    assert done.returncode == 1
    assert "pfi_event" in message
    assert "north-0" not in message
    assert contents(lake) == before
    assert len(list(Ledger(lake.layout).entries("commit"))) == 3


def test_an_open_connection_blocks_nothing_and_keeps_its_view(lake):
    with lake.connect() as connection:
        pending = connection.execute("select patient from labels")
        pending.fetchone()
        deliver(lake, range(90))
        build(lake)
        lake.clean()
        assert connection.execute("select count(*) from labels").fetchone() == (70,)
    assert len(lake.sql(LABELS)) == 90


def test_a_moved_lake_is_up_to_date_and_keeps_dagsters_history(lake, history, tmp_path):
    deliver(lake, reversed(range(70)))
    lake.run()
    moved = Lake(lake.layout.root.rename(tmp_path / "elsewhere"))
    assert moved.run().number is None
    deliver(moved, range(70))
    moved.run()
    with open_instance(moved.layout) as instance:
        assert {run.tags["subtype/run"] for run in instance.get_runs()} == {"2", "3"}
    assert not lake.layout.root.exists()


def test_a_newer_format_is_refused(lake):
    write(lake, "store/format", "3\n")
    with pytest.raises(InputError, match=r"format version 3.*Upgrade"):
        Lake(lake.layout.root)
