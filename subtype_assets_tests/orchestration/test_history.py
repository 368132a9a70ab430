"""Dagster's history holds no patient's id, and the lake's own can be pruned."""

import re
import resource
import zlib

import dagster as dg
import sqlalchemy

from subtype_assets.orchestration.instance import open_instance
from subtype_assets_tests.lakes import edit, write
from subtype_assets_tests.orchestration.deployment import Deployment, failures, key
from subtype_assets_tests.orchestration.edits import change_clinical, deliver, follow_up


def test_clean_drops_the_runs_and_keeps_each_assets_versions(lake, history):
    follow_up(lake)
    lake.run()
    with open_instance(lake.layout) as instance:  # as a UI would, it stays open
        waiting = instance.add_run(dg.DagsterRun("refresh"))
        lake.clean()
        runs = [run.run_id for run in instance.get_runs()]
        assert len(runs) > 1
        instance.report_run_canceled(waiting)
        (earlier := lake.layout.dagster / "history-0123abcd.db").write_bytes(b"of format 1")
        assert lake.clean()[0] == len(runs) + 1
        assert not instance.get_runs() and not earlier.exists()
        versions = instance.fetch_materializations(key("cohorts/north/version"), 9).records
    assert [r.asset_materialization.metadata["version"].value for r in versions] == [2, 1]
    kept = b"".join(path.read_bytes() for path in lake.layout.dagster.rglob("*.db*"))
    assert not [run for run in runs if run.encode() in kept]
    assert lake.clean() == (0, 0) and lake.verify().breaks == []


def test_clean_frees_the_runs_logs_on_a_full_disk(lake):
    follow_up(lake)
    lake.run("north")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        files, size = lake.clean()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert files and size > 100_000
    assert lake.run().studies


def dump(url):
    """Every cell of every table, with Dagster's compressed snapshots opened."""
    tables, engine = sqlalchemy.MetaData(), sqlalchemy.create_engine(url)
    tables.reflect(engine)
    with engine.connect() as connection:
        rows = [row for t in tables.sorted_tables for row in connection.execute(t.select())]
    engine.dispose()
    return str([zlib.decompress(c) if isinstance(c, bytes) else c for row in rows for c in row])


def test_no_id_reaches_postgres_from_results_settings_or_faults(
    lake, database, tmp_path, monkeypatch
):
    patient = lake.sql("from labels")["patient"][0]
    (tmp_path / "dagster.yaml").write_text(f"storage: {{postgres: {{postgres_url: {database}}}}}")
    faulty = {
        "syntax": f"where: [{patient}, '",
        "type": f"k: {patient}",
        "condition": f"where: patient <> '{patient}' and and",
        "cast": f"where: age > '{patient}'",
    }
    for name, line in faulty.items():
        write(lake, f"studies/{name}.yaml", f"discovery: [north]\n{line}\n")
    edit(lake, "studies/small.yaml", where=f"patient <> '{patient}'")

    def unforeseen(*given, **named):
        raise KeyError(patient)

    with dg.DagsterInstance.from_config(str(tmp_path)) as instance:
        team = Deployment(lake, instance=instance)
        wanted = ["studies/small/tables/labels", *(f"studies/{n}/definition" for n in faulty)]
        assert len(failures(team.materialise(*wanted))) == len(faulty)
        change_clinical(lake, pfi_days=patient)
        assert failures(team.materialise("cohorts/north/endpoints"))
        deliver(lake, range(80))
        for target in ("store.run.call_step", "orchestration.resources.find_stale"):
            monkeypatch.setattr(f"subtype_assets.{target}", unforeseen)
            assert "unexpected KeyError" in failures(team.materialise("cohorts/north/mrna"))[0]
    held = dump(database)
    assert "Are there subtypes?" in held and "not valid YAML" in held
    assert not re.findall(r".{60}north-\d+", held)
