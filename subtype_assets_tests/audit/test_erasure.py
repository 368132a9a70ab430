"""An erased patient is nowhere, never returns, and takes nobody else along."""

import gzip
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from subtype_assets import InputError, Lake
from subtype_assets.audit.erasure.purge import finish_erasures
from subtype_assets.store.ledger import Ledger
from subtype_assets_tests.audit.scenes import (
    PLANTED,
    REASON,
    copy_of,
    holders,
    rename,
    written,
)
from subtype_assets_tests.lakes import add_cohort, build, edit, subtype, write

TABLES = ("labels", "clinical", "endpoints", "mutations", "votes", "hazard_ratios")


def others_rows(lake, at=None):
    """Everyone else's rows, and the results as they were."""
    queries = [f"select columns(lambda c: c <> 'note') from {name} order by all" for name in TABLES]
    queries.append("select sample, sum(value::int) from cohort_matrices group by 1 order by 1")
    with lake.connect(at, " ".join(queries)) as connection:
        rows = [repr(row) for query in queries for row in connection.execute(query).fetchall()]
    return [row for row in rows if "ZQ" not in row]


def test_a_planted_id_through_failures_erasure_and_the_next_delivery(lake):
    """By the real commands, and so through Dagster."""
    cohort = (lake.layout.cohorts / "north.yaml").read_text()
    flipped = cohort.replace("scale: counts", "scale: counts, orientation: samples_in_rows")
    write(lake, "cohorts/flipped.yaml", flipped.replace(", genes: ../data/demo/genes.tsv", ""))
    write(lake, "cohorts/faulty.yaml", cohort.replace("time: pfi_days", "time: note"))
    write(lake, "studies/wrong.yaml", {"discovery": ["north"], "where": f"age = '{PLANTED}'"})
    done = subtype(lake, "run")
    assert done.returncode == 1 and done.stderr.count("Error:") >= 3
    assert "ZQ" not in done.stdout + done.stderr
    bundle = lake.export_bundle("small@1").file
    public = [lake.layout.ledger, lake.layout.dagster, lake.layout.reports, lake.layout.releases]
    assert not holders(bundle, *public)
    for name in ("cohorts/flipped", "cohorts/faulty", "studies/wrong"):
        (lake.layout.root / f"{name}.yaml").unlink()
    lake.export_bundle("small@1", lake.layout.root / "exports/data.zip", with_data=True)
    write(lake, "exports/small/tables/labels.csv", lake.sql("from labels"))
    before, held = others_rows(lake, "small@1"), holders(*written(lake))

    asked = subtype(lake, "erase", "north", PLANTED, "--reason", REASON)
    assert asked.returncode == 1 and "exports/data.zip" in asked.stdout
    assert holders(*written(lake)) == held
    done = subtype(lake, "erase", "north", PLANTED, "--reason", REASON, "--yes")
    own = {Path(line.strip()).name for line in done.stdout.splitlines() if line.startswith("  /")}
    assert own == {"north.counts.tsv", "north.clinical.tsv", "north.maf", "small.yaml"}
    assert not holders(*written(lake)) and bundle.exists()
    assert others_rows(lake, "small@1") == before
    verified = subtype(lake, "audit", "verify")
    assert verified.returncode == 0 and "erased" in verified.stdout and "small@1" in verified.stdout
    with pytest.raises(InputError, match="no longer replays"):
        lake.replay("small@1")

    rename(lake, "north", "north-00011", "north-00911")
    assert subtype(lake, "run").returncode == 0
    assert not holders(*written(lake)) and not lake.verify().breaks
    assert len(lake.sql("from labels")) == 78
    assert "sister of erased" in set(lake.sql("from clinical")["note"])
    lake.release("small", "an erasure")
    assert {artefact.verdict for artefact in lake.replay("small@2").artefacts} == {"identical"}
    edit(lake, "studies/small.yaml", discovery=["north@1"])
    build(lake)
    assert not holders(*written(lake)) and "north-00011" in set(lake.sql("from labels").patient)


class Killed(BaseException):
    """Unlike a real kill it runs handlers, so those find every later write failing too."""


@pytest.mark.parametrize(
    ("method", "folder", "survived"),
    [("replace", "objects", 3), ("unlink", "sources", 1), ("unlink", "objects", 4)],
)
def test_a_kill_loses_nobody_else(lake, monkeypatch, method, folder, survived):
    """While copies are moved in, while sources are replaced, and while tables are deleted."""
    before, seen = others_rows(lake), []

    def mortal(name, real):
        def call(*paths, **options):
            seen.extend(paths[-1:] * (name == method and Path(paths[-1]).parent == watched))
            if len(seen) > survived and Path(paths[-1]).name != "lock":
                raise Killed
            return real(*paths, **options)

        return call

    watched = lake.layout.store / folder
    with monkeypatch.context() as patch, pytest.raises(Killed):
        for owner, name in ((Path, "replace"), (Path, "unlink"), (shutil, "rmtree")):
            patch.setattr(owner, name, mortal(name, getattr(owner, name)))
        lake.erase("north", PLANTED, REASON)
    assert holders(lake.layout.objects)
    assert others_rows(lake) == before and not lake.verify().breaks
    if folder == "sources":  # a full disk stops an erasure too, and then one cleans
        lake.clean()
    if lake.verify().erased:
        finish_erasures(lake.layout)
    else:
        lake.erase("north", PLANTED, REASON)
    assert not holders(*written(lake))
    assert others_rows(lake) == before
    assert (lake.verify().breaks, lake.verify().notes) == ([], [])


def numbered_cohort(lake, name, **settings):
    """Patients 1 to 12, whose samples are numbered the other way round."""
    write(lake, "data/values.csv", "sample,a,b\n" + "".join(f"{n},{n}.5,3\n" for n in range(1, 13)))
    write(
        lake,
        "data/samples.csv",
        "sample,patient\n" + "".join(f"{n},{13 - n}\n" for n in range(1, 13)),
    )
    view = {"path": "../data/values.csv", "scale": "numeric", "orientation": "samples_in_rows"}
    write(
        lake,
        f"cohorts/{name}.yaml",
        {"views": {"x": view}, "samples": "../data/samples.csv"} | settings,
    )


def test_an_ignored_sample_stays_out_of_the_ledger_and_a_saved_table_is_listed(tmp_path):
    lake, ids = Lake(tmp_path), [PLANTED, f"{PLANTED}_rerun", *(f"other-{n}" for n in range(11))]
    rows = "".join(f"{name},{n}.5,{n % 3}\n" for n, name in enumerate(ids))
    own = [write(lake, "values.csv", f"sample,a,b\n{rows}"), write(lake, "labels.csv", PLANTED)]
    view = {"path": "../values.csv", "scale": "numeric", "orientation": "samples_in_rows"}
    own += [write(lake, "cohorts/c.yaml", {"views": {"x": view | {"ignore": ids[1:2]}}})]
    build(lake)
    done = lake.erase("c", PLANTED, REASON)
    assert not holders(*written(lake)) and not done.locked_files
    assert sorted(done.own_files) == sorted(map(str, own))


def test_a_commit_of_an_earlier_version_raises_no_alarm_after_a_second_erasure(tmp_path):
    lake = Lake(tmp_path)
    numbered_cohort(lake, "c")
    build(lake)
    lake.erase("c", "3", REASON)
    path = lake.layout.root / "data/values.csv"
    path.write_text(path.read_text().replace("1.5", "1.25"))
    build(lake)
    lake.erase("c", "4", REASON)
    earlier = Ledger(lake.layout).latest("commit", "cohorts/c")
    build(lake)
    # As a study of an old release, or of a pinned version, lists it.
    listed = {name: earlier[name] for name in ("artefacts", "edges", "head", "run")}
    Ledger(lake.layout).append("commit", "studies/s", **listed)
    assert not [fault for fault in lake.verify().breaks if "erasures" in fault]


def test_numbered_patients_are_erased_in_their_own_id_space_only(tmp_path):
    lake = Lake(tmp_path)
    numbered_cohort(lake, "first")
    numbered_cohort(lake, "second", id_space="first")
    numbered_cohort(lake, "unrelated")
    build(lake)
    with pytest.raises(InputError, match="subtype link first unrelated"):
        lake.erase("first", "3", REASON)
    lake.link("first", "unrelated", same_people=False)
    done = lake.erase("first", "3", REASON)
    assert done.redacted_sources == ["../data/samples.csv", "../data/values.csv"]
    for _ in ("as erased", "after the next run"):
        lost = lake.sql(
            "select cohort, 78 - sum(sample::int), 78 - sum(patient::int), "
            "156 - (select sum(sample::int) from cohort_matrices m where m.cohort = s.cohort) "
            "from samples s group by 1 order by 1"
        )
        assert lost.to_numpy().tolist() == [
            ["first", 10, 3, 20],
            ["second", 10, 3, 20],
            ["unrelated", 0, 0, 0],
        ]
        assert not lake.verify().breaks
        write(lake, "data/values.csv", (tmp_path / "data/values.csv").read_text() + "\n")
        build(lake)
        kept = [path.read_text() for path in lake.layout.sources.iterdir() if not path.suffix]
        assert {len(text.split()) for text in kept} == {12} and "\n10," not in "".join(kept)


def test_barcodes_new_samples_and_workbooks(tmp_path):
    lake, barcode = Lake(tmp_path), re.compile(rb"TCGA.AA.0007")
    clinical = add_cohort(lake, "lung", 20)
    rename(lake, "lung", "lung-0", "TCGA-AA-")
    counts = pd.read_csv(tmp_path / "data/demo/lung.counts.tsv", sep="\t", index_col=0)
    counts = counts.rename(columns=lambda patient: f"{patient}-01A-11R-A262-07".replace("-", "."))
    counts.to_csv(tmp_path / "counts.tsv.gz", sep="\t")
    clinical["patient"] = clinical["patient"].str.replace("lung-0", "TCGA-AA-")
    clinical.to_excel(tmp_path / "clinical.xlsx", index=False)
    view = {"path": "../counts.tsv.gz", "scale": "counts"}
    edit(lake, "cohorts/lung.yaml", views={"mrna": view}, clinical="../clinical.xlsx")
    build(lake)
    done = lake.erase("lung", "tcga.aa.0007.01a", REASON)
    assert (done.redacted_sources[0], done.deleted_sources) == (view["path"], ["../clinical.xlsx"])
    assert not holders(*written(lake), pattern=barcode)
    [kept] = [p for p in lake.layout.sources.iterdir() if p.read_bytes().startswith(b"\x1f\x8b")]
    expected = counts.drop(columns=counts.columns[6]).to_csv(sep="\t")
    assert gzip.decompress(kept.read_bytes()).decode() == expected
    counts.assign(**{"TCGA-AA-0007-11A": 5}).to_csv(tmp_path / "counts.tsv.gz", sep="\t")
    edit(lake, "cohorts/lung.yaml", clinical={"path": "../clinical.xlsx", "rows": "age > 0"})
    build(lake)
    assert not holders(*written(lake), pattern=barcode) and not lake.verify().breaks
    assert len(lake.sql("from samples")) == 19


def test_a_second_erasure_builds_on_the_first(lake):
    lake.erase("north", PLANTED, REASON)
    lake.erase("north", "north-00002", REASON)
    assert lake.erase("north", PLANTED, REASON).tables == {}
    assert not holders(*written(lake), pattern=re.compile(rb"ZQ.77XK|north.00002"))
    assert len(lake.sql("from labels", "small@1")) == 77
    lake.clean()
    assert not lake.verify().breaks
    bundle = lake.export_bundle("small@1", with_data=True).file
    assert not lake.verify(bundle).breaks
    next(lake.layout.sources.glob("*.erased")).write_text("")
    assert "does not match the ledger's erasures" in lake.verify().breaks[0]


def test_dagsters_files_go_if_they_hold_the_id(released, tmp_path):
    lake = copy_of(released, tmp_path)
    settings, log = (
        write(lake, f"store/dagster/{name}", "{}") for name in ("dagster.yaml", "a.db")
    )
    assert lake.erase("north", PLANTED, REASON, dry_run=True).other_files == []
    log.write_text(f"a tag that someone typed: {PLANTED}")
    lake.erase("north", PLANTED, REASON)
    assert settings.exists() and not log.exists()
