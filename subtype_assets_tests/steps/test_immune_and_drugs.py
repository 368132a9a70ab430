"""Cell types and drug response for subtypes, from the user's own reference files."""

import numpy as np
import pandas as pd
import pytest

from subtype_assets.store.run import StepFailure
from subtype_assets_tests.lakes import DISEASE, build, build_one, edit, small_lake, write

GENES = DISEASE.genes["symbol"].tolist()
DRUGS = {"expression": "../lines.tsv", "response": "../ic50.tsv"}


def reference_files():
    """Cell types that are the four subtypes' mean profiles; one drug that follows a programme."""
    rng, tumours = np.random.default_rng(0), DISEASE.batch("north", 80, 0)
    rates = tumours.counts.div(DISEASE.genes["length"].to_numpy(), axis=0)
    cells = (1e6 * rates / rates.sum()).T.groupby(tumours.clinical["planted_subtype"].to_numpy())
    lines = pd.DataFrame(rng.normal(size=(100, 120)), pd.Index(GENES[:100], name="gene"))
    lines = lines.add_prefix("line")
    programme = lines.index.intersection(DISEASE.gene_sets()["SIMULATED_CELL_CYCLE"])
    response = pd.DataFrame({"good": -lines.loc[programme].sum(), "noise": rng.normal(size=120)})
    files = {"cells": cells.mean().T, "lines": lines, "ic50": response.rename_axis("line")}
    return {name: table.reset_index() for name, table in files.items()}


def lake_with(root, files, **study):
    lake = small_lake(root, **{"immune": "../cells.tsv", "drugs": DRUGS, **study})
    for name, table in files.items():
        write(lake, f"{name}.tsv", table)
    return lake


def test_subtypes_are_profiled_and_new_labels_redo_only_the_comparisons(tmp_path):
    immune = {"signature": "../cells.tsv", "checkpoints": [GENES[0], "ABSENT"]}
    lake = lake_with(tmp_path, reference_files(), immune=immune)
    build(lake)
    planted = lake.sql(
        "select distinct subtype, planted_subtype from labels join clinical using (patient)"
    )
    richest = lake.sql("from immune_tests where kind = 'cell_type' and median > 0.6")
    assert dict(richest[["subtype", "name"]].to_numpy()) == dict(planted.to_numpy())
    assert set(lake.sql("from immune_tests where kind = 'checkpoint'")["name"]) == {GENES[0]}
    tests = lake.sql("from drug_tests order by z")
    assert set(tests["drug"]) == {"good"}
    assert dict(planted.to_numpy())[tests["subtype"][0]] == "planted 1"
    assert lake.sql("from drug_predictions")["cv_spearman"].notna().all()

    edit(lake, "studies/small.yaml", k=2)
    rebuilt = {key.removeprefix("studies/small/") for key in build(lake)}
    assert {"immune_tests", "drug_tests"} <= rebuilt
    assert not {"cell_fractions", "drug_response"} & rebuilt


def test_no_group_is_compared_when_no_drug_predicts_well(tmp_path):
    lake = lake_with(tmp_path, reference_files(), immune=None, drugs=DRUGS | {"only": "noise"})
    build(lake)
    assert not len(lake.sql("from drug_tests"))
    page = (lake.layout.reports / "small.html").read_text()
    assert "Of 1 drug, 0 reached" in page and "more sensitive to" not in page


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("cells", lambda t: t.assign(gene_id="X" + t["gene_id"] + "Y"), "has 0 of the"),
        ("cells", lambda t: t.assign(logged=-1.0), "linear scale"),
        ("lines", lambda t: t.assign(line0=5000.0), "log expression"),
        ("ic50", lambda t: t.assign(line="other " + t["line"]), "same way"),
        ("ic50", lambda t: pd.concat([t, t]), "one row for each"),
    ],
)
def test_unusable_reference_files_are_explained(tmp_path, name, spoil, message):
    files = reference_files()
    lake = lake_with(tmp_path, files | {name: spoil(files[name])})
    with pytest.raises(StepFailure, match=message):
        build_one(lake, f"studies/small/{'cell_fractions' if name == 'cells' else 'drug_response'}")
