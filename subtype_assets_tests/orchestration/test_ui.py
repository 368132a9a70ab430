"""`subtype ui` with its real webserver, daemon and a browser. Most tests share one."""

import re
import signal
import socket
from contextlib import ExitStack, contextmanager, suppress
from types import SimpleNamespace

import httpx
import psutil
import pytest

from subtype_assets import Lake
from subtype_assets.store.files import file_checksum
from subtype_assets.store.ledger import Ledger
from subtype_assets_tests.browser import open_page
from subtype_assets_tests.ingest.remote.servers import Services
from subtype_assets_tests.lakes import DISEASE, add_cohort, edit, subtype, write
from subtype_assets_tests.orchestration.edits import copy_of, deliver, follow_up
from subtype_assets_tests.orchestration.serving import LOCATION, is_alive, subtype_ui, wait_for

LAUNCH = f"""mutation {{launchRun(executionParams: {{selector: {{{LOCATION}, jobName: "refresh"}}}})
    {{__typename}}}}"""
STUDY, SURVIVAL = "studies/small.yaml", "studies/small/survival"


@pytest.fixture(scope="module")
def shared():
    with ExitStack() as held:
        yield SimpleNamespace(held=held, failures=None)


@pytest.fixture
def ui(shared, first_results, tmp_path_factory, request):
    """After a failure, which may leave anything behind, the next test gets a new lake and UI."""
    if shared.failures != request.session.testsfailed:
        shared.held.close()
        folder = tmp_path_factory.mktemp("ui")
        shared.lake = copy_of(first_results, folder / "a lake's [1] folder?")
        shared.terminal = folder / "errors.txt"
        errors = shared.held.enter_context(shared.terminal.open("w"))
        shared.ui = shared.held.enter_context(subtype_ui(shared.lake, errors=errors))
        shared.failures = request.session.testsfailed
    return shared.ui


@pytest.fixture
def served(shared, ui):
    """At first it is built, but has no history in Dagster."""
    return shared.lake


@contextmanager
def browsing(address):
    with open_page(1500, 1000) as page:
        page.set_default_timeout(90_000)
        page.route(re.compile("^(?!http://127.0.0.1:)"), lambda route: route.abort())
        page.goto(address)
        yield page


def launch(ui, path, *buttons):
    """Press these buttons on a page, and give the run that this launches once it has ended."""
    before = len(ui.runs())
    with browsing(ui.address + path) as page:
        for button in buttons:
            button(page).click()
        wait_for(lambda: page.wait_for_timeout(1) or len(ui.runs()) > before)
    return ui.run_after(before)


def button(name):
    return lambda page: page.get_by_role("button", name=re.compile(name)).last


def agrees(ui, lake):
    """Whether the steps marked are those of `subtype status`, and the tables go with them."""
    stale, marked = {entry.asset for entry in lake.status().stale}, ui.unsynced()
    tables = {key for key in marked if "/tables/" in key}
    return marked - tables == stale and bool(tables) == ("studies/small/publish" in stale)


def failed(ui):
    """As the UI judges it: the last run failed, and nothing was materialised since."""
    keys = ", ".join(f"{{path: {key.split('/')}}}" for key in ui.assets()).replace("'", '"')
    fields = "assetKey {path} latestRun {id status endTime} latestMaterialization {runId timestamp}"
    return [
        info["assetKey"]["path"]
        for info in ui.ask(f"{{assetsLatestInfo(assetKeys: [{keys}]) {{{fields}}}}}")
        if (run := info["latestRun"]) and run["status"] == "FAILURE"
        if not (last := info["latestMaterialization"])
        or (last["runId"] != run["id"] and float(last["timestamp"]) / 1000 < run["endTime"])
    ]


def test_a_newcomer_lands_on_the_findings_and_opens_the_report(served, ui):
    assert not ui.unsynced()
    with browsing(ui.start) as page:
        question, answer = served.sql("select question, text from findings order by position").iloc[
            0
        ]
        box = page.locator("tr", has_text=question).get_by_text(answer).bounding_box()
        assert box["y"] < 1000 and box["x"] + box["width"] < 1100  # in view, and not cut
        page.locator("tr", has_text="figure: ").get_by_text("Show Markdown").first.click()
        wait_for(lambda: page.locator("img[alt=figure]").first.evaluate("i => i.naturalWidth"))
        page.keyboard.press("Escape")
        page.get_by_role("link", name="Open the report").click()
        page.get_by_role("heading", name="Methods", exact=True).wait_for()
        report = page.url
    with httpx.Client(trust_env=False) as client:
        assert client.get(report).text == (served.layout.reports / "small.html").read_text()
        assert client.get(report, headers={"Host": "elsewhere.example"}).status_code == 403
        assert client.get(report.replace("small.html", "%2e%2e/store/format")).status_code == 404


def test_one_edit_gives_one_named_run_of_the_sensor(served, ui):
    follow_up(served)
    ui.after_a_tick()
    assert ui.unsynced() and agrees(ui, served)
    run = ui.run_after(0)
    assert (run["status"], run["jobName"]) == ("SUCCESS", "refresh")
    assert run["tags"]["dagster/sensor_name"] == "files_changed"
    ui.after_a_tick()
    assert len(ui.runs()) == 1 and not ui.unsynced() and not served.status().stale
    with browsing(f"{ui.address}/assets/{SURVIVAL}") as page:
        page.get_by_role("link", name="files_changed").wait_for()


def test_a_fault_that_is_put_right_turns_green_by_itself(served, ui):
    path, before = served.layout.root / "data/demo/north.counts.tsv", len(ui.runs())
    sound = path.read_text()
    path.write_text(re.sub(r"\t\d+\n", "\tsome text\n", sound, count=1))
    assert ui.run_after(before)["status"] == "FAILURE"
    ui.after_a_tick()
    assert ["cohorts", "north", "mrna"] in failed(ui) and agrees(ui, served)
    path.write_text(sound)
    ui.after_a_tick()
    assert not failed(ui) and not ui.unsynced()
    assert len(ui.runs()) == before + 1


def test_a_run_that_is_terminated_is_not_launched_again(served, ui):
    before = len(ui.runs())
    with served.layout.turn("studies/small/labels"):
        edit(served, STUDY, k=3)
        waiting = ("subtype/waited_for", "studies/small/labels")
        [run] = wait_for(lambda: [r for r in ui.runs()[before:] if waiting in r["tags"].items()])
        ui.ask(f'mutation {{terminateRun(runId: "{run["id"]}") {{__typename}}}}')
        assert ui.run_after(before)["status"] == "CANCELED"
    for _ in range(2):
        ui.after_a_tick()
    assert len(ui.runs()) == before + 1
    assert ui.unsynced() and agrees(ui, served)


def test_with_the_sensor_off_a_reload_marks_and_materialize_unsynced_mends(served, ui):
    ui.switch_sensor(False)
    edit(served, STUDY, k=4)
    ui.reload()
    assert not ui.unsynced()
    deliver(served, range(75))
    ui.reload()
    assert "cohorts/north/mrna" in ui.unsynced() and agrees(ui, served)
    assert "file changed: ../data/demo/north.counts.tsv" in ui.shown("cohorts/north/mrna")[1]
    run = launch(
        ui,
        "/asset-groups",
        lambda page: page.get_by_role("button", name="Materialize all").locator(
            "xpath=following::button[1]"
        ),
        lambda page: page.get_by_text("Materialize unsynced"),
        button(r"Materialize \d+ assets"),
    )
    assert run["status"] == "SUCCESS"
    assert not served.status().stale and not ui.unsynced()


def test_materialising_one_asset_publishes_and_an_undo_is_shown(served, ui):
    ui.switch_sensor(False)
    first = ui.shown(SURVIVAL)[0]
    edit(served, STUDY, k=5)
    ui.reload()
    assert "settings changed" in ui.shown("studies/small/labels")[1] and agrees(ui, served)
    assert launch(ui, f"/assets/{SURVIVAL}", button("Materialize"))["status"] == "SUCCESS"
    assert not served.status().stale and not ui.unsynced()
    assert ui.shown(SURVIVAL)[0] != first
    edit(served, STUDY, k=4)
    assert subtype(served, "run").returncode == 0
    assert ui.shown(SURVIVAL)[0] == first and not ui.unsynced()


def test_materialize_all_downloads_a_source(served, ui):
    ui.switch_sensor(False)
    with Services() as services:
        services.files["/counts.tsv"] = DISEASE.batch("web", 20).counts.to_csv(sep="\t").encode()
        write(served, "cohorts/web.yaml", {"source": f"{services.url}/counts.tsv"})
        ui.reload()
        assert launch(ui, "/asset-groups", button("Materialize all"))["status"] == "SUCCESS"
    assert "web" in served.sql("from cohort_versions")["cohort"].tolist()


def test_a_removed_study_is_gone_and_a_new_cohort_comes_with_its_schedule(served, ui):
    ui.switch_sensor(True)
    (served.layout.root / STUDY).unlink()
    add_cohort(served, "south", 20)
    edit(served, "cohorts/south.yaml", refresh="* * * * *")
    wait_for(lambda: not any(key.startswith("studies/") for key in ui.catalog()))
    assert served.sql("from labels").empty
    assert "cohorts/south/mrna" in ui.assets()
    assert set(wait_for(lambda: ui.finished_runs("dagster/schedule_name"))) == {"SUCCESS"}


def test_the_terminal_stayed_quiet(ui, shared):
    assert not re.search("DEBUG|Traceback|Stack Trace|Warning", shared.terminal.read_text())


def test_it_listens_on_loopback_alone_and_ctrl_c_ends_every_process(ui):
    family = ui.family()
    listening = []
    for process in [psutil.Process(ui.process.pid), *family]:
        with suppress(psutil.NoSuchProcess):  # a run's process ends just after the run
            listening += [c for c in process.net_connections() if c.status == psutil.CONN_LISTEN]
    assert {c.laddr.ip.removeprefix("::ffff:") for c in listening} == {"127.0.0.1"}
    ui.process.send_signal(signal.SIGINT)
    assert ui.process.wait(60) == 0
    wait_for(lambda: not any(map(is_alive, family)), 60)


def test_an_auditor_goes_from_a_hazard_ratio_to_the_checksum(lake, monkeypatch):
    monkeypatch.setenv("BROWSER", "echo opened %s")
    ratio = lake.sql("from hazard_ratios")["hr"].dropna().iloc[0]
    checksum = file_checksum(lake.layout.root / "data/demo/north.clinical.tsv")
    with subtype_ui(lake, "--read-only", "--open") as ui, browsing(ui.start) as page:
        assert f"opened {ui.start}\n" in ui.process.stdout
        page.get_by_text("Are there subtypes?").wait_for()
        page.get_by_text("Search", exact=True).click()
        page.keyboard.type("hazard")
        page.get_by_text("hazard_ratios").first.click()
        page.get_by_role("cell", name=f"{ratio:.4g}", exact=True).first.wait_for()
        page.get_by_text("The hazard ratio, against the reference.").wait_for()
        row = page.locator("tr", has_text=checksum).last.inner_text()
        assert row.split() == ["north", "1", "../data/demo/north.clinical.tsv", checksum]
        repository = f"{{repositoryOrError(repositorySelector: {{{LOCATION}}})"
        assert ui.ask(repository + " {... on Repository {sensors {name}}}}") == {"sensors": []}


def test_fifty_studies_load_read_only_and_a_kill_leaves_nothing_behind(tmp_path):
    lake = Lake(tmp_path)
    for number in range(20):
        add_cohort(lake, f"c{number}", 5)
    for number in range(50):
        cohorts = [f"c{number % 20}", f"c{(number + 7) % 20}"]
        write(lake, f"studies/s{number}.yaml", {"discovery": cohorts})
    with subtype_ui(lake, "--read-only") as ui:
        assert len([key for key in ui.assets() if key.endswith("/report")]) == 50
        assert ui.start.endswith("%2A%2Freport%22")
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
