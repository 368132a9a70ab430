"""A step is given nothing that its recipe does not cover."""

import pytest

from subtype_assets import InputError, Lake
from subtype_assets.folders import files_in
from subtype_assets.ingest.files import open_path
from subtype_assets.specs.cohort import Excerpt
from subtype_assets.steps.graph.lake import build_graph
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.run import Run
from subtype_assets.store.step import Inputs
from subtype_assets_tests.lakes import build, edit, write
from subtype_assets_tests.orchestration.edits import contents, copy_of

IDS = [f"PT{i:03d}" for i in range(12)]
OS = {"time": "os_days", "event": "os_status", "unit": "days"}
RECODE = {"OS Status": {"A": 1, "B": 0}}


@pytest.fixture
def lake(tmp_path):
    lake = Lake(tmp_path / "lake")
    rows = [f"{p},{100 + i},{900 - i},{'AB'[i > 2]},{50 + i},{i % 3}" for i, p in enumerate(IDS)]
    write(lake, "cohorts/c.csv", "\n".join(["id,OS Days,Later,OS Status,Age Y,Grade No", *rows]))
    write(lake, "cohorts/x.csv", "\n".join(["id,a,b", *(f"{p},{p[-1]},{p[-2]}" for p in IDS)]))
    views = {
        "base": {"path": "c.csv", "scale": "mixed", "columns": ["age_y", "grade_no"]},
        "other": {"path": "x.csv", "scale": "numeric", "orientation": "samples_in_rows"},
    }
    settings = {"views": views, "clinical": "c.csv", "recode": RECODE, "endpoints": {"os": OS}}
    write(lake, "cohorts/c.yaml", settings)
    build(lake)
    return lake


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ({"recode": {"OS Status": {"A": 0, "B": 1}}}, "endpoints"),
        ({"recode": RECODE | {"grade.no": {0: 7}}}, "base"),
        ({"rename": {"OS Days": "first", "Later": "OS-Days"}}, "endpoints"),
        ({"group": {"Age Y": 55}}, "base"),
    ],
)
def test_an_edit_reaches_its_column_however_that_is_spelled(lake, tmp_path, change, part):
    before = contents(lake)
    edit(lake, "cohorts/c.yaml", **change)
    build(lake)
    cold = copy_of(lake, tmp_path / "cold", "store")
    build(cold)
    assert contents(lake) == contents(cold)
    assert contents(lake)[f"cohorts/c/{part}"] != before[f"cohorts/c/{part}"]


def test_a_new_endpoint_is_barred_from_a_view_that_was_already_read(lake):
    edit(
        lake, "cohorts/c.yaml", endpoints={"os": OS | {"path": "x.csv", "time": "a", "event": "b"}}
    )
    with pytest.raises(Exception, match="must not shape subtypes"):
        build(lake)


def test_a_setting_that_a_step_was_not_given_cannot_be_read():
    spec = Excerpt(rename={"a": "b"})
    assert spec.rename == {"a": "b"}
    with pytest.raises(LookupError, match="recode"):
        _ = spec.recode


def test_summaries_notes_and_other_inputs_are_out_of_reach(lake):
    graph = build_graph(lake.layout, Ledger(lake.layout))
    run, node = Run(lake.layout, graph), graph.nodes["cohorts/c/samples"]
    given = {alias: run.planner.given(node, key) for alias, key in node.inputs.items()}
    whole = run.planner.resolve("cohorts/c/base")
    assert whole.summary and not given["view/base"].summary
    assert whole.tables.keys() - given["view/base"].tables.keys() == {"positions"}
    inputs = Inputs(node, given, run.objects, {}, [])
    assert inputs.remember(Inputs.under, ["view/base"], "view") == ["base"]
    assert inputs.remember(Inputs.under, ["view"], "view") == ["base", "other"]


def test_a_folder_is_read_hashed_and_kept_by_one_listing(lake, tmp_path):
    folder, elsewhere = lake.layout.cohorts / "calls", tmp_path / "elsewhere"
    header = "Hugo_Symbol\tVariant_Classification\tTumor_Sample_Barcode\n"

    def call(path, gene):
        write(lake, path, f"{header}{gene}\tMissense_Mutation\t{IDS[0]}\n")

    call(folder / "a.maf", "TP53")
    call(folder / ".old/b.maf", "KRAS")
    call(elsewhere / "c.maf", "EGFR")
    (folder / "linked").symlink_to(elsewhere)
    (elsewhere / "loop").symlink_to(folder)
    assert list(open_path(folder).files) == ["a.maf", "linked/c.maf"]
    edit(lake, "cohorts/c.yaml", mutations="calls")
    build(lake)
    call(elsewhere / "c.maf", "BRAF")
    build(lake)
    assert set(lake.sql("select gene from mutations")["gene"]) == {"TP53", "BRAF"}
    kept = {path.read_bytes() for path in files_in(lake.layout.sources)}
    assert (elsewhere / "c.maf").read_bytes() in kept

    (folder / "gone").symlink_to(tmp_path / "unmounted")
    assert lake.status().stale
    with pytest.raises(InputError, match="leads nowhere"):
        open_path(folder)
