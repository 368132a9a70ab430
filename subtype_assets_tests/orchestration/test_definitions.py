"""A lake as a guest in a team's Dagster."""

import re
import sys
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest

import subtype_assets
from subtype_assets import Lake
from subtype_assets.orchestration import LakeResource, build_lake_defs
from subtype_assets.store.ledger import Ledger
from subtype_assets_tests.ingest.remote.servers import Services
from subtype_assets_tests.lakes import DISEASE, add_cohort, build, edit, write
from subtype_assets_tests.orchestration import mishaps
from subtype_assets_tests.orchestration.asset_graph import SNAPSHOT, drawn
from subtype_assets_tests.orchestration.deployment import Deployment, failures, key
from subtype_assets_tests.orchestration.edits import change_clinical, copy_of, deliver


def assets_of(definitions):
    dg.Definitions.validate_loadable(definitions)
    return {spec.key.to_user_string(): spec for spec in definitions.resolve_all_asset_specs()}


def parents(spec):
    return {dep.asset_key.to_user_string() for dep in spec.deps}


def test_the_asset_graph_is_as_reviewed(tmp_path):
    remedy = "If the change is meant: python -m subtype_assets_tests.orchestration.asset_graph"
    assert drawn(tmp_path) == SNAPSHOT.read_text().splitlines(), remedy


def test_no_private_part_of_dagster_is_named():
    files = Path(subtype_assets.__file__).parent.rglob("*.py")
    assert not [path for path in files if re.search(r"(dagster\w*|\bdg)\._", path.read_text())]


def test_pins_and_names_that_dagster_would_confuse_load(lake):
    cohorts = ["a-b", "a_b", "a__b", "2024", "input"]
    for name in cohorts:
        add_cohort(lake, name, 10)
        edit(lake, f"cohorts/{name}.yaml", refresh="0 3 * * 1")
    write(lake, "studies/TCGA-all.yaml", {"discovery": [*cohorts, "north@1"]})
    assets = assets_of(build_lake_defs(lake))
    expected = {f"cohorts/{name}/mrna" for name in [*cohorts, "north@1"]}
    assert expected <= parents(assets["studies/TCGA-all/harmonised/mrna"])
    assert all(spec.description for spec in assets.values())


def test_faulty_files_become_assets_and_the_last_good_results_stay_in_view(lake):
    write(lake, "studies/small.yaml", "discovery: [north")
    write(lake, "studies/my stüdy (2).yaml", {"discovery": ["north"]})
    edit(lake, "cohorts/north.yaml", refresh="0 25 * * *")
    assets = assets_of(build_lake_defs(lake))
    assert "not valid YAML" in assets["studies/small/definition"].description
    assert "Rename the file" in assets["studies/my stüdy (2)/definition"].description
    assert "cron" in assets["cohorts/north/definition"].description
    assert "cohorts/north/mrna" in parents(assets["studies/small/harmonised/mrna"])
    assert "studies/small/tables/labels" in assets


def test_two_lakes_run_side_by_side_under_the_teams_executor(lake, tmp_path):
    other = copy_of(lake, tmp_path / "other")
    for each in (lake, other):
        edit(each, "cohorts/north.yaml", refresh="0 3 * * 1")
    edit(other, "studies/small.yaml", k=2)

    @dg.asset(ins={n: dg.AssetIn(key(f"{n}/studies/small/tables/subtypes")) for n in "ab"})
    def both(a, b):
        return len(a), len(b)

    theirs = dg.Definitions([both], executor=dg.multiprocess_executor)
    merged = dg.Definitions.merge(build_lake_defs(lake, "a"), build_lake_defs(other, ["b"]), theirs)
    assert {job.name for job in merged.jobs} == {"a_refresh", "b_refresh"}
    assert {sensor.name for sensor in merged.sensors} == {"a_files_changed", "b_files_changed"}
    assert {s.name for s in merged.schedules} == {"a_refresh_north", "b_refresh_north"}
    assert merged.resolve_job_def("a_refresh").executor_def.name == "multiprocess"
    wanted = [both.key, *both.dependency_keys]
    job = merged.resolve_implicit_global_asset_job_def()
    assert job.execute_in_process(asset_selection=wanted).output_for_node("both") == (4, 2)
    assert not other.status().stale
    assert not lake.layout.dagster.exists()


@pytest.mark.filterwarnings("ignore::dagster.BetaWarning")
def test_a_lake_is_a_component(lake, tmp_path, monkeypatch):
    folder = tmp_path / "project/their_defs"
    folder.mkdir(parents=True)
    (folder / "__init__.py").touch()
    copy_of(lake, folder.parent / "lake")
    (folder / "defs.yaml").write_text(
        "type: subtype_assets.orchestration.LakeComponent\n"
        "attributes: {lake: ../lake, key_prefix: lung}\n"
    )
    monkeypatch.syspath_prepend(folder.parent)
    monkeypatch.delitem(sys.modules, "their_defs", raising=False)
    tree = dg.ComponentTree(defs_module=__import__("their_defs"), project_root=folder.parent)
    assert "lung/studies/small/tables/labels" in assets_of(tree.build_defs())


@pytest.mark.parametrize("asset", ["tables/labels", "labels"])
def test_a_downstream_asset_reads_the_new_letters(lake, asset):
    upstream = key(f"studies/small/{asset}")

    @dg.asset(deps=[upstream])
    def by_query(subtype_lake: LakeResource):
        return subtype_lake.sql("from labels")

    @dg.asset(ins={"labels": dg.AssetIn(upstream)})
    def by_input(labels: pd.DataFrame):
        return labels

    team = Deployment(lake, by_query, by_input)
    edit(lake, "studies/small.yaml", k=2)
    result = team.materialise()
    published = lake.sql("from labels")
    assert published["subtype"].nunique() == 2
    for name in ("by_query", "by_input"):
        pd.testing.assert_frame_equal(result.output_for_node(name), published)
    assert not lake.status().stale and not team.marked()
    assert len(team.instance.get_runs()) == 1
    assert Ledger(lake.layout).last_run == 2


def test_any_one_asset_makes_its_study_current_or_names_the_file(lake):
    team = Deployment(lake)
    for k, asset in enumerate(["survival", "publish", "tables/hazard_ratios", "report"], 2):
        deliver(lake, range(70 + k))
        edit(lake, "studies/small.yaml", k=k)
        assert team.materialise(f"studies/small/{asset}").success
        assert not lake.status().stale and not team.marked()
        assert team.last("studies/small/tables/subtypes").metadata["dagster/row_count"].value == k
    edit(lake, "studies/small.yaml", learners=["kmeans"])
    assert team.materialise("studies/small/base_partitions/hierarchical").success
    assert not team.last("studies/small/base_partitions/hierarchical")
    change_clinical(lake, pfi_event=7)
    assert "north.clinical.tsv" in failures(team.materialise("studies/small/survival"))[0]
    edit(lake, "studies/small.yaml", k="many")
    assert "studies/small.yaml" in failures(team.materialise("studies/small/survival"))[0]
    assert lake.verify().breaks == []


def test_what_a_failed_run_built_is_not_shown(lake):
    team = Deployment(lake)
    team.tick()
    published = team.last("studies/small/labels").metadata["k"]
    edit(lake, "studies/small.yaml", k=2, covariates=["no_such_column"])
    team.load()
    assert not team.refresh().success
    assert team.last("studies/small/labels").metadata["k"] == published
    stale = {entry.asset for entry in lake.status().stale if entry.reason != "new"}
    assert team.marked() == stale


def test_the_job_takes_in_studies_that_came_and_went_since_loading(lake):
    team = Deployment(lake)
    assert team.refresh().success
    assert Ledger(lake.layout).last_run == 1
    (lake.layout.studies / "small.yaml").rename(lake.layout.studies / "other.yaml")
    assert team.materialise("reports/index").success
    assert set(lake.sql("from labels")["study"]) == {"other"}
    assert not team.instance.get_asset_keys(["studies", "small"])


def materialise_study(lake, name):
    assert Deployment(lake).materialise(f"studies/{name}/report").success


def test_a_study_builds_while_a_step_of_another_is_at_work(lake):
    write(lake, "studies/other.yaml", (lake.layout.studies / "small.yaml").read_text())
    edit(lake, "studies/small.yaml", k=2)
    deliver(lake, range(80))
    with lake.layout.step_lock("studies/small/labels"):
        children = [mishaps.start(materialise_study, lake, n) for n in ("small", "other")]
        assert mishaps.exit_code(children[1]) == 0
        assert children[0].is_alive()
    assert mishaps.exit_code(children[0]) == 0
    assert not lake.status().stale and lake.verify().breaks == []
    entries = list(Ledger(lake.layout).entries())
    assert [e["run"] for e in entries] == sorted(e["run"] for e in entries)
    built = [(e["asset"], e["recipe"]) for e in entries if e["kind"] == "build"]
    assert len(built) == len(set(built))


def test_a_source_is_downloaded_once_and_again_on_its_schedule(tmp_path, monkeypatch):
    monkeypatch.setattr("subtype_assets.runtime.debounce.SETTLE_SECONDS", 0)
    lake, counts = Lake(tmp_path), DISEASE.batch("web", 30).counts
    with Services() as services:
        services.files["/counts.tsv"] = counts.iloc[:, :20].to_csv(sep="\t").encode()
        source = f"{services.url}/counts.tsv"
        write(lake, "cohorts/web.yaml", {"source": source, "refresh": "0 3 * * 1"})
        team = Deployment(lake)
        assert team.refresh(team.tick()).success
        services.files["/counts.tsv"] = counts.to_csv(sep="\t").encode()
        team.load()
        assert team.refresh().success
        assert lake.sql("from cohort_versions")["patients"].tolist() == [20]
        context = dg.build_schedule_context(repository_def=team.defs.get_repository_def())
        [request] = (
            team.defs.resolve_schedule_def("refresh_web").evaluate_tick(context).run_requests
        )
        assert team.refresh(request).success
    assert lake.sql("from cohort_versions order by version")["patients"].tolist() == [20, 30]


def test_history_and_described_columns_come_from_the_ledger_without_any_id(lake):
    for k in (2, 3):
        edit(lake, "studies/small.yaml", k=k)
        build(lake)
    team = Deployment(lake)
    team.tick()
    records = team.instance.fetch_materializations(key("studies/small/labels"), 9, ascending=True)
    assert [r.asset_materialization.metadata["k"].value for r in records.records] == [4, 2, 3]
    for asset in team.instance.get_asset_keys():
        assert "north-0" not in str(team.last(asset.to_user_string()))
    for name in ("labels", "hazard_ratios", "survival_tests", "markers", "structure"):
        schema = team.last(f"studies/small/tables/{name}").metadata["dagster/column_schema"].value
        assert {column.name for column in schema.columns} == set(lake.sql(f"from {name}"))
        assert all(column.description for column in schema.columns)
