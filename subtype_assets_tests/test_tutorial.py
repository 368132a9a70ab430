"""The manual's tutorial, on simulated files of the kinds that it names."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from subtype_assets_tests.ingest.remote.servers import Services
from subtype_assets_tests.lakes import DISEASE

PAGE = Path(__file__).parents[1] / "docs" / "tutorial.md"
CELLS = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)


def write_files():
    """The centroids are the means of the planted subtypes in other patients."""
    tumours, others = (DISEASE.batch(name, 120, 0) for name in ("ours", "theirs"))
    counts = tumours.counts.rename(index={"SIM00001": "SOX2", "SIM00002": "TP63"})
    counts.to_csv("counts.tsv.gz", sep="\t")
    clinical = tumours.clinical.rename(columns=lambda name: name.replace("pfi", "os"))
    clinical.to_csv("clinical.tsv", sep="\t", index=False)
    logs = np.log2(others.counts / others.counts.sum() * 1e6 + 1)
    means = logs.T.groupby(others.clinical["planted_subtype"].to_numpy()).mean().T
    means.columns = ["basal", "classical", "primitive", "secretory"]
    means.sub(means.mean(axis=1), axis=0).to_csv("centroids.tsv", sep="\t")


def test_ten_cells_give_named_subtypes_five_figures_and_two_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files()
    sets = "\n".join("\t".join([n, "simulated", *g]) for n, g in DISEASE.gene_sets().items())
    with Services() as services:
        for name, value in services.environment.items():
            monkeypatch.setenv(name, value)
        services.files["/msigdb/2024.1.Hs/h.all.v2024.1.Hs.symbols.gmt"] = sets.encode()
        made = {}
        for cell in CELLS:
            exec(cell, made)
    assert len(CELLS) <= 10
    assert [pdf.read_bytes()[:4] for pdf in tmp_path.glob("figure_?.pdf")] == [b"%PDF"] * 5
    names = set(made["names"].values())
    assert names <= {heading.split()[0] for heading in pd.read_csv("table_1.csv")}
    overlap = pd.read_csv("table_2.csv", index_col=0)
    assert set(overlap.index) == names and overlap.max(axis=1).sum() >= 115
    assert "h.all.v2024.1.Hs.symbols.gmt" in made["study"].report.read_text()
