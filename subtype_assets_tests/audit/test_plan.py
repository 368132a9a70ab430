"""The plan locks with the model; a study of a release is released, exported and replayed."""

import html
import json
import re
import shutil
import zipfile
from copy import deepcopy
from typing import get_args
from urllib.parse import unquote

import pytest
import yaml

from subtype_assets import InputError, Lake
from subtype_assets.audit.plans.prespecification import first_outcomes
from subtype_assets.report import page as report
from subtype_assets.specs.base import Spec
from subtype_assets.specs.cohort import CohortSpec
from subtype_assets.specs.study import StudySpec
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.releases import unseal
from subtype_assets_tests.lakes import build, build_one, edit, write
from subtype_assets_tests.steps.test_trials import add_trial

KEPT = "Was the locked plan followed?"
FOUND = {"discovery": ["first"], "learners": ["kmeans"], "k": 2, "seeds": 1, "variables": ["age"]}
PLANNED = {"endpoints": ["os", "pfs"], "trial": {"subgroups": ["age"], "rmst_months": 9}}


@pytest.fixture(scope="module", autouse=True)
def blank_figures():
    """A release needs its report, and drawing would take most of these tests' time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(report, "render_all", lambda figures, _: iter([[b"<svg/>"] for _ in figures]))
        yield


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    """found@1, and confirm@1, whose plan was locked before the trial "second" had any file."""
    lake = Lake(tmp_path_factory.mktemp("planned"))
    add_trial(lake, "first", 50)
    add_trial(lake, "second", 50)
    for path in lake.layout.root.glob("data/**/second*"):
        path.unlink()
    write(lake, "studies/found.yaml", FOUND | PLANNED)
    build(lake, "found")
    lake.release("found")
    write(lake, "studies/confirm.yaml", {"release": "found@1", "validation": ["second"]})
    assert lake.release("confirm", plan=True).unblinded == []
    return lake


@pytest.fixture(scope="module")
def confirmed(planned, tmp_path_factory):
    """And confirm@2, with the results."""
    lake = Lake(shutil.copytree(planned.layout.root, tmp_path_factory.mktemp("done") / "lake"))
    add_trial(lake, "second", 50)
    build(lake, "confirm")
    assert lake.release("confirm").name == "confirm@2"
    return lake


@pytest.fixture
def lake(confirmed, tmp_path):
    return Lake(shutil.copytree(confirmed.layout.root, tmp_path / "lake"))


def dossier(lake, release, **options):
    with zipfile.ZipFile(lake.export_bundle(release, **options).file) as bundle:
        return bundle.read("dossier.html").decode()


def part(page, anchor):
    """The text from an id to the next heading."""
    section = page.partition(f'id="{anchor}"')[2].partition("<h2")[0]
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", section)).split())


def kept(lake, study="confirm"):
    build(lake, study, draws=False)
    findings = Ledger(lake.layout).head(f"studies/{study}").summary["findings"]
    assert findings[0]["question"] == KEPT
    return " ".join(findings[0]["answer"])


def release(lake, study, reason=None):
    build(lake, study)
    return lake.release(study, reason)


def edit_cohort(lake, name, block, **keys):
    given = yaml.safe_load((lake.layout.cohorts / f"{name}.yaml").read_text())[block]
    given = {"path": given} if isinstance(given, str) else given
    edit(lake, f"cohorts/{name}.yaml", **{block: given | keys})


def test_a_plan_is_locked_before_the_trial_has_any_file(planned):
    assert not first_outcomes(Ledger(planned.layout), "second")
    plan = unseal(planned.layout.releases / "confirm@1.json")["plan"]
    assert plan["endpoints"] == ["os", "pfs"] and plan["study"]["trial"]["rmst_months"] == 9
    assert plan["cohorts"]["second"]["treatment"]["arm"] == "arm"
    opening = part(dossier(planned, "confirm@1"), "opening")
    assert "No outcome of second has been loaded" in opening and "None yet" in opening


def test_the_dossier_opens_with_the_question_the_plan_and_the_answer(confirmed):
    opening = part(dossier(confirmed, "confirm@2"), "opening")
    [answer] = confirmed.sql("from findings where study = 'confirm' and claim = 'interaction'")[
        "text"
    ]
    in_order = [
        "effect of treatment on the endpoint os differ between the 2 groups of found@1, in second?",
        "Subgroups age",
        "rmst_months 9",
        "locked in confirm@1 before the outcomes of second were loaded.",
        "It has no deviation",
        answer,
    ]
    assert re.search(".*".join(map(re.escape, in_order)), opening), opening


def test_a_confirmatory_release_gives_the_calls_of_the_one_that_it_validates(lake):
    [file] = lake.layout.root.glob("data/**/second*c30*")
    assert lake.classify("confirm@2", file).equals(lake.classify("found@1", file))
    assert not lake.status().stale and not lake.release("confirm").is_new
    path = lake.layout.releases / "confirm@2.json"
    content = path.read_bytes()
    path.unlink()
    assert not lake.repair().problems and path.read_bytes() == content
    write(lake, "studies/again.yaml", {"release": "confirm@2", "validation": ["second"]})
    assert "Name found@1, which it validates" in lake.status().problems[0]


def test_swapped_endpoints_are_a_deviation_that_needs_a_reason_and_stays(lake):
    edit(lake, "studies/confirm.yaml", endpoints=["pfs", "os"])
    swap = "the primary endpoint was os and is now pfs"
    assert re.match(f"No. 2 deviations from the plan locked in confirm@2: {swap}", kept(lake))
    with pytest.raises(InputError, match=f"{swap}.*--reason"):
        release(lake, "confirm", " ")
    assert lake.release("confirm", "it looked better").deviations[0] == swap
    page = dossier(lake, "confirm@3")
    assert "Deviations: 2 , of which post hoc: 2" in part(page, "opening")
    assert "endpoint confirm@2 os confirm@3 pfs yes it looked better" in part(page, "deviations")
    edit(lake, "studies/confirm.yaml", title="Only its looks change")
    assert kept(lake).startswith(
        f"In part: only as amended, in confirm@3. Amended in confirm@3: {swap}"
    )


def test_a_cohorts_file_is_part_of_the_plan_and_its_conditions_are_withheld(lake):
    edit_cohort(lake, "second", "clinical", rows="age <> 12345")  # it leaves out nobody
    edit_cohort(lake, "second", "treatment", control="drug")
    told = kept(lake)
    assert "`clinical.1.rows` of second was edited" in told and "`treatment.control`" in told
    made = release(lake, "confirm", "a correction")
    shown = [made.file.read_text(), (lake.layout.reports / "confirm.html").read_text()]
    assert not any("age <> 12345" in html.unescape(text) for text in shown)
    assert "clinical.1.rows withheld #1" in part(dossier(lake, made.name), "opening")
    assert "rows age <> 12345" in part(dossier(lake, made.name, with_data=True), "opening")


def test_what_a_lock_leaves_open_is_fixed_by_its_first_use(lake):
    write(lake, "studies/open.yaml", {"release": "found@1", "validation": ["s*"]})
    assert kept(lake, "open") == "Yes: nothing departs from found@1."
    given = yaml.safe_load((lake.layout.cohorts / "second.yaml").read_text())["endpoints"]
    edit(lake, "cohorts/second.yaml", endpoints={"pfs": given["pfs"]})
    told = kept(lake, "open")
    assert told.startswith("No.") and "`endpoints.os.unit` of second" in told
    assert (
        "validation lacks the primary endpoint, and tests pfs"
        in lake.sql("from deviations where study = 'open'")["text"].tolist()
    )
    (lake.layout.cohorts / "second.yaml").unlink()
    assert "the cohort second was dropped" in kept(lake, "open")


def test_a_lock_after_the_outcomes_says_so(lake):
    write(lake, "studies/late.yaml", FOUND | {"validation": ["second"]})
    assert lake.release("late", plan=True).unblinded == ["second"]
    opening = part(dossier(lake, "late@1"), "opening")
    assert "No plan was locked before the outcomes of second" in opening


def test_whatever_was_tried_is_listed_with_its_p_value(lake):
    p_values = {}
    for study, k in (("found", 3), ("copy", 4)):
        write(lake, f"studies/{study}.yaml", FOUND | PLANNED | {"k": k})
        build(lake, study, draws=False)
        p_values[k] = Ledger(lake.layout).head(f"studies/{study}").own[f"studies/{study}/survival"]
    edit(lake, "studies/found.yaml", k=5)
    build_one(lake, "studies/found/survival")
    page = dossier(lake, "confirm@2")
    for k, made in p_values.items():
        p_value = made.summary["p_value"]
        shown = f"k = {k} (found@1: 2 ) discovery {'<' if p_value < 1e-4 else f'{p_value:.2g}'}"
        assert shown in part(page, "tried")
    assert "analysed outcomes in found, and did not publish that" in part(page, "tried")
    assert "Other analyses of these outcomes: 3" in part(page, "opening")


def keys_of(block, start=()):
    """The path of every key of a spec, through blocks, named blocks and lists of them."""
    for name, field in block.model_fields.items():
        kinds, path = [field.annotation], (*start, name)
        for kind in kinds:
            kinds += get_args(kind)
        inner = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Spec)]
        is_named = str(field.annotation).startswith("dict")
        yield from keys_of(inner[0], (*path, "some") if is_named else path) if inner else [path]


def with_value(settings, path, value):
    if isinstance(settings, list):
        return [with_value(settings[0], path, value)]
    settings = settings or {}
    inner = with_value(settings.get(path[0]), path[1:], value) if path[1:] else value
    return settings | {path[0]: inner}


def test_a_change_to_any_key_of_the_specs_reaches_the_dossier(lake):
    """One commit for each key, as the step that publishes records it; other tests build some."""
    ledger = Ledger(lake.layout)
    commit = ledger.head("studies/found")
    recorded = commit.artefacts[commit.head].params
    assert StudySpec.model_fields.keys() - recorded["definition"].keys() == {"figures"}
    places = [("definition", *path) for path in keys_of(StudySpec)]
    places += [("cohorts", "cohorts/first", *path) for path in keys_of(CohortSpec)]
    assert len(places) > 150
    artefacts = {key: made.to_json() for key, made in commit.artefacts.items()}
    marks = {}
    for place in places:
        mark, changed = f"tried{len(marks)}.", deepcopy(artefacts)
        if place[1] == "figures":
            look = json.dumps(with_value({}, place[2:], mark))
            changed["studies/found/report"]["params"] = {"figures": look}
        else:
            changed[commit.head]["params"] = with_value(recorded, place, mark)
        listed = {"head": commit.head, "artefacts": changed, "edges": commit.edges}
        ledger.append("commit", commit.scope, run=ledger.last_run, **listed)
        marks[mark] = place
    tried = part(dossier(lake, "found@1", with_data=True), "tried")
    assert [place for mark, place in marks.items() if mark not in tried] == []


def test_the_bundle_has_no_dead_link_and_leads_from_a_claim_to_its_files(confirmed, tmp_path):
    shutil.unpack_archive(confirmed.export_bundle("confirm@2", with_data=True).file, tmp_path)
    pages = {path.name: path.read_text() for path in tmp_path.glob("*.html")}
    for name, page in pages.items():
        for link in set(re.findall(r'<a [^>]*?href="(?!data:|https:)([^"]*)"', page)):
            file, _, anchor = link.partition("#")
            assert (tmp_path / unquote(file or name)).is_file(), (name, link)
            assert not anchor or f'id="{anchor}"' in pages[file or name], (name, link)
    page = pages["dossier.html"]
    step = re.search(r'href="#([^"]+)">interaction<', page)[1]
    links = page.partition(f'<dl id="{step}">')[2].partition("</dl>")[0]
    assert "(first, version 1)" in links and "(second, version 1)" in links
    number = re.search(r'href="#(file-\d+)">[^<]*</a> \(second', links)[1]
    kept_as, written = re.search(f'id="{number}">.*?href="(.*?)">(.*?)<', page).groups()
    assert (tmp_path / kept_as).read_bytes() == (confirmed.layout.cohorts / written).read_bytes()
    assert 'href="#table-hazard_ratios"' in page.partition('id="sections"')[2]
    provenance = json.loads((tmp_path / "prov.json").read_text())
    assert all(used["prov:entity"] in provenance["entity"] for used in provenance["used"].values())


def test_both_studies_replay_from_the_bundle_each_without_those_who_had_withdrawn(lake, tmp_path):
    for cohort in ("first", "second"):
        lake.withdraw(cohort, f"{cohort}-00003", "a form")
    made = release(lake, "confirm", "two withdrew")
    assert lake.sql("from labels where study = 'confirm'").empty
    bundle = lake.export_bundle(made.name, tmp_path / "b.zip", with_data=True).file
    verdicts = {a.asset: a.verdict for a in Lake(tmp_path / "none").replay(bundle).artefacts}
    assert set(verdicts.values()) == {"identical"}
    assert {"studies/found@1/labels", "studies/confirm/trials/second"} <= verdicts.keys()
    assert made.name in lake.erase("first", "first-00005", "asked", dry_run=True).releases


def test_the_settings_tried_outlast_an_erasure_of_their_figures(lake):
    edit(lake, "studies/confirm.yaml", covariates=["age"])
    build(lake, "confirm", draws=False)
    lake.erase("second", "second-00005", "asked")
    assert "covariates = age" in part(dossier(lake, "confirm@2"), "tried")
    assert "`covariates` was not set and is now age" in kept(lake)
