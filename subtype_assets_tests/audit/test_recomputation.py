"""The dossier's second calculation of the headline survival figures."""

import zipfile

import pytest
import yaml

from subtype_assets.audit.bundles.recomputation import recompute
from subtype_assets.audit.lineage import Lineage
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.objects import Objects
from subtype_assets_tests.audit.scenes import PLANTED, REASON
from subtype_assets_tests.lakes import add_cohort, build, small_lake, write


def dossier(lake):
    return zipfile.ZipFile(lake.export_bundle("small@1").file).read("dossier.html").decode()


def test_the_dossier_shows_that_both_calculations_agree(lake):
    page = dossier(lake)
    assert "The two calculations agree on every figure." in page
    tests = lake.sql("from survival_tests where is_primary and test = 'logrank'")
    assert set(tests["cohort"]) == {"discovery", "pooled"}
    for p_value in tests["p_value"]:
        assert page.count(f">{p_value:.6g}<") == 2


@pytest.mark.parametrize(
    ("table", "column"), [("survival_tests", "p_value"), ("hazard_ratios", "hr")]
)
def test_an_altered_figure_is_a_disagreement(lake, monkeypatch, table, column):
    read = Lineage.frame

    def altered(self, objects, name, columns):
        frame = read(self, objects, name, columns)
        if name == table and column in frame:
            is_headline = frame["is_primary"] if "test" in frame else frame["model"] == "unadjusted"
            frame.loc[is_headline.idxmax(), column] *= 1.001
        return frame

    monkeypatch.setattr(Lineage, "frame", altered)
    page = dossier(lake)
    assert "The two calculations disagree on 1 of" in page
    assert page.count("<strong>no</strong>") == 1


@pytest.mark.parametrize("settings", [{}, {"features": {"cox_top": 20}}], ids=["blind", "held out"])
def test_it_follows_strata_and_held_out_patients(tmp_path, settings):
    lake = small_lake(tmp_path, discovery=["north", "south"], validation=["e", "w"], **settings)
    for name in ("south", "e", "w"):
        add_cohort(lake, name)
    build(lake)
    assert lake.sql("select count(distinct stratum) from patients").iloc[0, 0] == 2
    figures = recompute(Lineage.named(Ledger(lake.layout), "small"), Objects(lake.layout))
    ratios = {figure.cohort for figure in figures if figure.name.startswith("Hazard ratio")}
    assert ratios == {"discovery", "pooled"}
    assert all(figure.agrees for figure in figures)


def test_a_study_without_follow_up_has_nothing_to_check(tmp_path):
    lake = small_lake(tmp_path)
    cohort = yaml.safe_load((tmp_path / "cohorts/north.yaml").read_text())
    del cohort["endpoints"]
    write(lake, "cohorts/north.yaml", cohort)
    build(lake)
    lake.release("small")
    assert "There is nothing to recompute" in dossier(lake)


def test_nothing_is_recomputed_after_an_erasure(lake):
    lake.erase("north", PLANTED, REASON)
    assert "Nothing was recomputed: since the erasure" in dossier(lake)
