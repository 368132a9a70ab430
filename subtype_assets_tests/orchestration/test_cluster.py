"""A real Dask scheduler and worker processes, on loopback."""

import os
import shutil
import socket
import sys
from pathlib import Path

import numpy as np
import pytest

import subtype_assets
from subtype_assets.errors import InputError, RunError
from subtype_assets.methods.learners.intnmf import IntNMF
from subtype_assets.methods.parallel import fan_out
from subtype_assets.methods.procedure import partition
from subtype_assets.methods.views import Views
from subtype_assets.runtime.cluster import fan_out_to
from subtype_assets.store.layout import Layout
from subtype_assets_tests import lakes
from subtype_assets_tests.orchestration import cluster_tasks as tasks
from subtype_assets_tests.orchestration.loopback import LoopbackCluster

MATRIX = np.random.default_rng(0).random((120, 200))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster")


@pytest.fixture(scope="module")
def shared_cluster(folder):
    with LoopbackCluster(folder) as started:
        yield started


@pytest.fixture
def cluster(shared_cluster):
    shared_cluster.add_workers(2 - len(shared_cluster.client.nthreads()))
    return shared_cluster


@pytest.fixture
def closed_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"tcp://127.0.0.1:{bound.getsockname()[1]}"


def test_each_worker_gets_what_is_shared_once(cluster, tmp_path):
    cluster.client.amm.stop()  # which drops a copy if it looks while that worker has no task
    with fan_out_to(Layout(tmp_path), cluster.address):
        first = fan_out(tasks.inspect, range(8), {"matrix": MATRIX})
        changed = fan_out(tasks.inspect, range(8), {"matrix": MATRIX + 1})
        assert not any(fan_out(tasks.has_dagster, range(4)))
    assert [answer["sum"] for answer in first] == [row.sum() for row in MATRIX[:8]]
    assert [answer["sum"] for answer in changed] == [row.sum() for row in MATRIX[:8] + 1]
    assert len({answer["pid"] for answer in first} - {os.getpid()}) == 2
    assert len({answer["copy"] for answer in first}) == 2
    assert fan_out(tasks.inspect, range(2), {"matrix": MATRIX})[0]["pid"] == os.getpid()


def test_a_task_s_error_arrives_as_itself(cluster, tmp_path):
    with fan_out_to(Layout(tmp_path), cluster.address), pytest.raises(InputError, match="faulty"):
        fan_out(tasks.refuse, range(3))


def test_the_command_gets_the_labels_of_a_local_run(cluster, tmp_path):
    study = {"learners": {"monti": {"draws": 100}, "intnmf": {"starts": 2}}, "seeds": 2}
    local, remote = (lakes.small_lake(tmp_path / name, **study) for name in ("local", "remote"))
    lakes.build(local, draws=False)
    lakes.write(remote, "lake.yaml", {"scheduler": cluster.address})
    before = cluster.client.run(tasks.count_done)
    done = lakes.subtype(remote, "run")
    assert done.returncode == 0, done.stderr
    after = cluster.client.run(tasks.count_done)
    assert all(after[worker] >= before[worker] + 3 for worker in after)
    for view in ("labels", "base_partitions"):
        query = f"select * from {view} order by all"
        assert remote.sql(query).equals(local.sql(query))


def test_a_worker_killed_midway_changes_no_label(cluster, folder, tmp_path):
    views, ks = Views.of({"view": MATRIX}), [2, 3, 4]
    with fan_out_to(Layout(tmp_path), cluster.address):
        found = partition(views, tasks.Fatal(starts=2), ks, 2, 1)
    assert (folder / "killed").exists()
    assert len(cluster.client.nthreads()) == 1
    for run, local in zip(found, partition(views, IntNMF(starts=2), ks, 2, 1), strict=True):
        np.testing.assert_equal(run.labels, local.labels)


def test_faulty_clusters_are_refused(tmp_path):
    layout, package = Layout(tmp_path / "lake"), tmp_path / "other" / "subtype_assets"
    source = Path(subtype_assets.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    with (package / "methods" / "seeds.py").open("a") as module:
        module.write("# another version\n")

    def use():
        with fan_out_to(layout, cluster.address):
            fan_out(tasks.kill, range(2), cluster.scheduler.pid)

    with LoopbackCluster(tmp_path) as cluster:
        with pytest.raises(RunError, match="no worker"):
            use()
        cluster.add_workers(1, code=str(package.parent))
        with pytest.raises(RunError, match=r"worker at .* another version of subtype-assets"):
            use()
        cluster.client.retire_workers(list(cluster.client.nthreads()), close_workers=True)
        cluster.add_workers(1)
        cluster.client.close()
        with pytest.raises(RunError, match="scheduler stopped answering"):
            use()


def test_an_unreachable_scheduler_stops_the_run_before_anything_is_built(tmp_path, closed_port):
    lake = lakes.small_lake(tmp_path)
    done = lakes.subtype(lake, "run", "--scheduler", closed_port)
    assert done.returncode and "Traceback" not in done.stderr
    assert "No Dask scheduler answered" in done.stderr
    assert not list(lake.layout.ledger.glob("*"))


def test_the_argument_beats_the_variable_which_beats_the_file(tmp_path, monkeypatch):
    def enter(argument=None):
        with fan_out_to(Layout(tmp_path), argument):
            pass

    (tmp_path / "lake.yaml").write_text("# nothing yet\n")
    enter()
    (tmp_path / "lake.yaml").write_text("scheduler: from://file")
    with pytest.raises(InputError, match=r"from://file.* not the address"):
        enter()
    monkeypatch.setenv("SUBTYPE_SCHEDULER", "from://variable")
    with pytest.raises(InputError, match="from://variable"):
        enter()
    enter("local")
    (tmp_path / "lake.yaml").write_text("schedular: local")
    with pytest.raises(InputError, match=r'lake.yaml, line 1.*Did you mean "scheduler"'):
        enter()


def test_a_missing_extra_is_named(tmp_path, monkeypatch, closed_port):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with (
        pytest.raises(InputError, match='the extra "dask"'),
        fan_out_to(Layout(tmp_path), closed_port),
    ):
        pass
