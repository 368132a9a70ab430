"""The definitions that Dagster loads."""

import dagster as dg

from subtype_assets import Lake
from subtype_assets.orchestration.instance import open_instance
from subtype_assets.orchestration.location import make_definitions
from subtype_assets_tests.ingest.remote.servers import Services
from subtype_assets_tests.lakes import DISEASE, add_cohort, edit, write


def assets_of(lake):
    definitions = make_definitions(lake.layout)
    dg.Definitions.validate_loadable(definitions)
    return {spec.key.to_user_string(): spec for spec in definitions.resolve_all_asset_specs()}


def parents(spec):
    return {dep.asset_key.to_user_string() for dep in spec.deps}


def test_pins_and_names_that_dagster_would_confuse_load(lake):
    cohorts = ["a-b", "a_b", "a__b", "2024", "input"]
    for name in cohorts:
        add_cohort(lake, name, 10)
        edit(lake, f"cohorts/{name}.yaml", refresh="0 3 * * 1")
    write(lake, "studies/TCGA-all.yaml", {"discovery": [*cohorts, "north@1"]})
    assets = assets_of(lake)
    expected = {f"cohorts/{name}/mrna" for name in [*cohorts, "north@1"]}
    assert expected <= parents(assets["studies/TCGA-all/harmonised/mrna"])
    assert all(spec.description for spec in assets.values())


def test_faulty_files_become_assets_and_the_last_good_results_stay_in_view(lake):
    write(lake, "studies/small.yaml", "discovery: [north")
    write(lake, "studies/my stüdy (2).yaml", {"discovery": ["north"]})
    edit(lake, "cohorts/north.yaml", refresh="0 25 * * *")
    assets = assets_of(lake)
    assert "not valid YAML" in assets["studies/small/definition"].description
    assert "Rename the file" in assets["studies/my stüdy (2)/definition"].description
    assert "cron" in assets["cohorts/north/definition"].description
    assert "cohorts/north/mrna" in parents(assets["studies/small/harmonised/mrna"])


def test_a_schedule_fetches_its_source_and_builds_it(tmp_path, monkeypatch):
    monkeypatch.setattr("subtype_assets.orchestration.settling.SETTLE_SECONDS", 0)
    lake, counts = Lake(tmp_path), DISEASE.batch("web", 30).counts
    with Services() as services:
        services.files["/counts.tsv"] = counts.iloc[:, :20].to_csv(sep="\t").encode()
        source = f"{services.url}/counts.tsv"
        write(lake, "cohorts/web.yaml", {"source": source, "refresh": "0 3 * * 1"})
        lake.run()
        services.files["/counts.tsv"] = counts.to_csv(sep="\t").encode()
        assert lake.run().number is None
        definitions = make_definitions(lake.layout)
        schedule = definitions.resolve_schedule_def("refresh_web")
        [request] = schedule.evaluate_tick(dg.build_schedule_context()).run_requests
        with open_instance(lake.layout) as instance:
            job = definitions.resolve_job_def("refresh")
            job.execute_in_process(request.run_config, instance)
    assert lake.sql("from cohort_versions order by version")["patients"].tolist() == [20, 30]
