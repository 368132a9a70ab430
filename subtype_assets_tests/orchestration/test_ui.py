"""`subtype ui` with its real webserver and daemon. The first four tests share one, in order."""

import re
import signal
import socket

import psutil
import pytest

from subtype_assets import Lake
from subtype_assets.ingest.demo.consensus import cohort_files
from subtype_assets.ingest.demo.files import write_demo
from subtype_assets.methods.simulate.tumours import Disease
from subtype_assets.store.ledger import Ledger
from subtype_assets_tests.browser import open_page
from subtype_assets_tests.lakes import add_cohort, edit, subtype, write
from subtype_assets_tests.orchestration.serving import LOCATION, subtype_ui, wait_for

SENSOR = f'sensorSelector: {{{LOCATION}, sensorName: "files_changed"}}'
LAUNCH = f"""mutation {{launchRun(executionParams: {{selector: {{{LOCATION}, jobName: "refresh"}}}})
    {{__typename}}}}"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    return Lake(tmp_path_factory.mktemp("ui") / "a lake's [1] folder")


@pytest.fixture(scope="module")
def ui(served):
    with subtype_ui(served) as running:
        yield running


def reasons(lake):
    return [entry["reason"] for entry in Ledger(lake.layout).entries("run")]


def test_a_browser_sees_the_lineage_materialises_the_demo_and_finds_a_figure(served, ui):
    assert ui.assets() == set()
    sensor = ui.ask(f"{{sensorOrError({SENSOR}) {{... on Sensor {{sensorState {{id}}}}}}}}")
    ui.ask(f'mutation {{stopSensor(id: "{sensor["sensorState"]["id"]}") {{__typename}}}}')
    write_demo(served.layout.root, "tree")
    edit(served, "studies/demo.yaml", validation=["trial_*"])
    with open_page(3000, 900) as page:
        page.set_default_timeout(120_000)
        page.route(re.compile(f"^(?!{ui.address})"), lambda route: route.abort())
        page.goto(f"{ui.address}/asset-groups")
        page.get_by_role("button", name="Reload definitions").click()
        graph = page.locator("foreignObject")
        graph.get_by_text("cohort_demo_north").first.wait_for()
        page.goto(f"{ui.address}/asset-groups?expanded=global@global:study_demo")
        for group in ("cohort_demo_south", "3_subtypes", "7_report"):
            graph.get_by_text(group).first.wait_for(state="attached")
        page.get_by_role("button", name="Materialize all").click()
        wait_for(lambda: page.wait_for_timeout(1) or reasons(served))
        page.goto("about:blank")  # its polling would slow the run
        assert wait_for(lambda: ui.finished_runs("subtype/run")) == ["SUCCESS"]
        page.goto(f"{ui.address}/assets/studies/demo/report")
        page.locator("tr", has_text="figure: ").get_by_text("Show Markdown").first.click()
        page.wait_for_function("document.querySelector('img[alt=figure]')?.naturalWidth > 0")
    assert reasons(served) == ["Materialised in Dagster's UI"]
    assert not served.status().stale


def test_a_cohort_that_is_dropped_in_refreshes_the_study_beside_a_bad_file(served, ui):
    ui.ask(f"mutation {{startSensor({SENSOR}) {{__typename}}}}")
    write(served, "studies/broken.yaml", "discovery: [demo_north")
    for path, text in cohort_files("trial_a", Disease().batch("trial", 60)).items():
        write(served, path, text)
    edit(served, "cohorts/trial_a.yaml", refresh="* * * * *")
    wait_for(lambda: "trial_a" in served.sql("from study_cohorts")["cohort"].tolist())
    assert wait_for(lambda: ui.finished_runs("dagster/sensor_name")) == ["FAILURE"]
    assert reasons(served)[1:] == ["A file changed"]
    wait_for(lambda: {"cohorts/trial_a/mrna", "studies/broken/definition"} <= ui.assets())


def test_a_schedule_fires_and_the_bad_file_is_not_tried_again(ui):
    assert set(wait_for(lambda: ui.finished_runs("dagster/schedule_name"))) == {"SUCCESS"}
    assert ui.finished_runs("dagster/sensor_name") == ["FAILURE"]


def test_it_listens_on_loopback_alone_and_ctrl_c_ends_every_process(ui):
    family = ui.family()
    listening = [c for p in family for c in p.net_connections() if c.status == psutil.CONN_LISTEN]
    assert {c.laddr.ip.removeprefix("::ffff:") for c in listening} == {"127.0.0.1"}
    ui.process.send_signal(signal.SIGINT)
    assert ui.process.wait(60) == 0
    wait_for(lambda: not any(map(is_alive, family)), 60)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_fifty_studies_load_read_only_and_a_kill_leaves_nothing_behind(tmp_path):
    lake = Lake(tmp_path)
    for number in range(20):
        add_cohort(lake, f"c{number}", 5)
    for number in range(50):
        cohorts = [f"c{number % 20}", f"c{(number + 7) % 20}"]
        write(lake, f"studies/s{number}.yaml", {"discovery": cohorts})
    with subtype_ui(lake, "--read-only") as ui:
        assert len([key for key in ui.assets() if key.endswith("/report")]) == 50
        assert ui.ask(LAUNCH) == {"__typename": "UnauthorizedError"}
        family = ui.family()
        ui.process.kill()
        wait_for(lambda: not any(map(is_alive, family)), 60)
    assert not Ledger(lake.layout).listing


def test_a_port_in_use_is_one_message(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = subtype(Lake(tmp_path), "ui", "--port", str(port))
    assert done.returncode == 1
    assert done.stderr == f"Error: Port {port} is not free. Choose another with --port.\n"
