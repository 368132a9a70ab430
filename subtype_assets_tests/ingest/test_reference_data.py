"""Simulated values, in the layouts of the owners' files."""

import zipfile

import numpy as np
import pandas as pd
import pytest

from subtype_assets.errors import InputError
from subtype_assets.ingest.gene_sets import read_gene_list, read_gene_sets
from subtype_assets.ingest.reference_data import (
    read_cell_lines,
    read_cell_signature,
    read_responses,
)

GDSC = pd.DataFrame(
    [
        ["GDSC2", 683667, "A-1", 1007, "Docetaxel", -3.5, 0.8],
        ["GDSC2", 684052, "B-2", 1007, "Docetaxel", -4.25, 0.7],
        ["GDSC2", 684052, "B-2", 1819, "Docetaxel", -2.0, 0.6],
        ["GDSC2", 683667, "A-1", 1005, "Cisplatin", 2.5, 0.9],
    ],
    columns=["DATASET", "COSMIC_ID", "CELL_LINE_NAME", "DRUG_ID", "DRUG_NAME", "LN_IC50", "AUC"],
)


def test_gdscs_responses(tmp_path):
    GDSC.to_excel(path := tmp_path / "fitted.xlsx", index=False)
    found = read_responses(path, path.name, [])
    assert list(found.index) == ["683667", "684052"]
    assert list(found) == ["Cisplatin", "Docetaxel (1007)", "Docetaxel (1819)"]
    np.testing.assert_array_equal(found, [[2.5, -3.5, np.nan], [np.nan, -4.25, -2]])
    assert list(read_responses(path, path.name, ["Docetaxel"])) == list(found)[1:]
    both = pd.concat([GDSC, GDSC.assign(DATASET="GDSC1", LN_IC50=1.0)])
    both.to_csv(path := tmp_path / "both.csv", index=False)
    with pytest.raises(InputError, match=r"row 6.*GDSC1 or GDSC2"):
        read_responses(path, path.name, [])


def test_gdscs_expression(tmp_path):
    text = (
        "GENE_SYMBOLS\tGENE_title\tDATA.683667\tDATA.684052\tDATA.684052.1\n"
        "TSPAN6\ttetraspanin 6 [Source:HGNC Symbol;Acc:11858]\t7.5\t7.25\t7.1\n"
        "\t\t3.1\t3.2\t3.3\n"
        "TNMD\ttenomodulin [Source:HGNC Symbol;Acc:17757]\t2.5\t2.75\t2.9\n"
    )
    with zipfile.ZipFile(path := tmp_path / "basalExp.txt.zip", "w") as archive:
        archive.writestr("basalExp.txt", text)
    lines = read_cell_lines(path, path.name)
    found = pd.DataFrame(lines.values, lines.samples, lines.features["feature"])
    assert found.loc[["683667", "684052"]].to_dict("list") == {
        "TNMD": [2.5, 2.75],
        "TSPAN6": [7.5, 7.25],
    }


def test_lm22(tmp_path):
    text = "Gene symbol\tB cells naive\tT cells CD8\nABCB4\t555.5\t4.25\nACAP1\t15.5\t900.75\n"
    (path := tmp_path / "LM22.txt").write_text(text)
    cells = read_cell_signature(path, path.name)
    assert list(cells.samples) == ["B cells naive", "T cells CD8"]
    np.testing.assert_array_equal(cells.values, [[555.5, 15.5], [4.25, 900.75]])


def test_immports_list_gives_genes_and_categories(tmp_path):
    (path := tmp_path / "GeneList.txt").write_text(
        "Symbol\tID\tName\tSynonyms\tChromosome\tCategory\n"
        "B2M\t567\tbeta-2-microglobulin\t-\t15\tAntigens\n"
        "IL6\t3569\tinterleukin 6 (interferon, beta 2)\tBSF2|HSF\t7\tCytokines\n"
        "B2M\t567\tbeta-2-microglobulin\t-\t15\tCytokines\n"
    )
    assert read_gene_list(path) == ["B2M", "IL6"]
    assert read_gene_sets(path) == {"Antigens": ["B2M"], "Cytokines": ["B2M", "IL6"]}
