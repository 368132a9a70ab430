"""What a trial statistician files: Word tables, an ADaM dataset and a sample size."""

import json
import shutil

import docx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from subtype_assets.cli.main import app
from subtype_assets.errors import InputError
from subtype_assets_tests.lakes import build
from subtype_assets_tests.steps.test_trials import trial_lake
from subtype_assets_tests.test_docs import ROOT, commands, run


def word_tables(path):
    """By title: a table's rows, and its footnote."""
    parts = list(docx.Document(str(path)).iter_inner_content())
    return {
        title.text: ([[cell.text for cell in row.cells] for row in table.rows], note.text)
        for title, table, note in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    }


def adam(folder, cohort):
    return pd.read_sas(folder / f"adam/{cohort}/adsubtyp.xpt", encoding="utf-8")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    lake = trial_lake(tmp_path_factory.mktemp("filing"), size=400, names={"A": "Frêle"})
    build(lake)
    lake.release("qol")
    return lake


def test_the_cdisc_pilot_goes_from_add_to_word_tables(data, tmp_path):
    folder = shutil.copytree(data / "trials/cdisc_pilot", tmp_path / "pilot")
    for line in commands(ROOT / "docs/filing.md"):
        run(line, folder)
    exported = folder / "data_lake/exports/pilot"
    tables = word_tables(exported / "tables.docx")
    cells = [cell for rows, _ in tables.values() for row in rows for cell in row]
    assert "5.03 (3.18 to 7.94)" in {cell.replace("\xa0", " ") for cell in cells}
    assert all(title.startswith("Table ") for title in tables)
    for rows, note in tables.values():
        assert "FDR" not in rows[0] or "FDR: false discovery rate" in note

    subjects = pd.read_sas(folder / "adsl.xpt", encoding="utf-8")
    calls = adam(exported, "pilot").query("PARAMCD == 'SUBTYPE'")
    joined = subjects.merge(calls, on=["STUDYID", "USUBJID"], validate="1:1")
    assert len(joined) == len(calls) == 254 and joined["TRTP"].equals(joined["TRT01P"])
    assert joined["AVALC"].eq("").equals(joined["AREASND"].ne(""))


def test_the_dataset_holds_the_calls_that_the_trial_was_analysed_by(released):
    folder = released.export("qol", at="qol@1")
    calls = adam(folder, "first").query("PARAMCD == 'SUBTYPE' and ANL01FL == 'Y'")
    analysed = released.sql("select patient, arm, name from trial_patients where subtype notnull")
    assert set(calls[["USUBJID", "TRTP", "AVALC"]].itertuples(index=False, name=None)) == set(
        analysed.itertuples(index=False, name=None)
    )
    assert set(zip(calls["AVAL"], calls["AVALC"], strict=True)) == {(1, "Frêle"), (2, "B")}
    footer = docx.Document(str(folder / "tables.docx")).sections[0].footer.paragraphs[0].text
    assert set(calls["MODELID"]) == {"release qol@1"} and "release qol@1" in footer


def test_a_validation_is_sized_from_effects_no_larger_than_discoverys(released):
    sizes = released.sample_size("qol@1").set_index("test")
    seen = released.sql("from hazard_ratios where model = 'treatment_in_subtype'")
    seen = seen.query("evidence != 'apparent'")[["level", "hr"]]
    given = released.sample_size("qol@1", treatment_ratios=dict(seen.to_numpy())).set_index("test")
    assert 0 < given["events"]["interaction"] < sizes["events"]["interaction"]
    assert "less their noise" in sizes["basis"]["interaction"]


def test_given_ratios_size_it_from_the_command_line(released):
    options = "--hazard-ratios", "Frêle=1.1", "--event-share", "0.5", "--json"
    done = CliRunner().invoke(
        app, ["sample-size", "qol@1", "--lake", str(released.layout.root), *options]
    )
    prognostic, share = json.loads(done.stdout)[0], released.sql("from subtypes")["patients"]
    schoenfeld = 7.849 / ((share / share.sum()).prod() * np.log(1.1) ** 2)
    assert prognostic["events"] == pytest.approx(schoenfeld, rel=0.03)
    assert prognostic["patients"] == pytest.approx(2 * prognostic["events"], abs=1)


@pytest.mark.parametrize(
    ("assumed", "message"),
    [
        ({"hazard_ratios": {"Z": 2}}, 'no group "Z"'),
        ({"hazard_ratios": {"A": 2, "B": 2}}, "nothing to detect"),
        ({"treatment_ratios": {"A": -1}}, "must lie between"),
        ({"power": 80}, "are shares"),
        ({"event_share": 60}, "lies between"),
    ],
)
def test_assumptions_that_cannot_hold_are_refused(released, assumed, message):
    with pytest.raises(InputError, match=message):
        released.sample_size("qol@1", **assumed)
