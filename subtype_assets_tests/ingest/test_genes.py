import gzip

import numpy as np
import pandas as pd
import pytest

from subtype_assets.errors import InputError
from subtype_assets.ingest.features import describe
from subtype_assets.ingest.gene_sets import read_gene_list, read_gene_sets
from subtype_assets.ingest.genes import align_values, display_names, match_features, require_overlap

GENES = describe(
    pd.DataFrame(
        [
            ["ENSG03", "TP53", "7157", "protein_coding"],
            ["ENSG02", "EGFR", "1956", "protein_coding"],
            ["ENSG01", "TP53", None, "lncRNA"],
        ],
        columns=["gene_id", "symbol", "entrez", "biotype"],
    )
)


def test_every_kind_of_id_meets():
    assert match_features(["ENSG01.7", "1956", "TP53|7157", "MYC"], GENES).tolist() == [2, 1, 0, -1]
    assert match_features(
        ["HLA-A", "SEPT2", "C9orf72"], ["C9ORF72", "SEPTIN2", "HLA.A"]
    ).tolist() == [2, 1, 0]


def test_a_dictionary_joins_entrez_to_symbols():
    wanted, offered = ["Trp53", "Egfr"], ["13649", "22059"]
    mice = describe(pd.DataFrame({"symbol": wanted, "entrez": offered[::-1]}))
    assert match_features(wanted, offered, mice).tolist() == [1, 0]
    with pytest.raises(InputError, match=r"0 of the 2 .* 13649, 22059, where Trp53, Egfr"):
        require_overlap(wanted, offered, match_features(wanted, offered), "the model", "the file")


def test_the_coding_gene_keeps_a_shared_symbol():
    assert display_names(GENES) == ["TP53", "EGFR", "ENSG01"]
    assert display_names(GENES[::-1]) == ["ENSG01", "EGFR", "TP53"]
    assert match_features(GENES, ["TP53"]).tolist() == [0, -1, -1]


def test_gene_sets_and_lists(tmp_path):
    (tmp_path / "s.gmt.gz").write_bytes(gzip.compress(b"B\tna\tMYC\t\tEGFR\tMYC\r\n\nA\t\tTP53\n"))
    assert read_gene_sets(tmp_path / "s.gmt.gz") == {"A": ["TP53"], "B": ["EGFR", "MYC"]}
    (tmp_path / "list").write_text("Gene,score\nMYC,1\nEGFR,2\n")
    assert read_gene_list(tmp_path / "list") == ["EGFR", "MYC"]
    with pytest.raises(InputError, match="row 1: a GMT row"):
        read_gene_sets(tmp_path / "list")


def test_values_come_in_the_wanted_order():
    aligned = align_values(["bb", "zz", "aa"], ["aa", "bb", "cc"], np.array([[2.0, 1, 9]]))
    np.testing.assert_array_equal(aligned, [[1, np.nan, 2]])


def test_one_patient_has_zero_for_the_levels_of_others():
    known = ["age", "grade=2", "grade=X", "sex=F", "sex=M", "smoker=yes"]
    aligned = align_values(known, ["sex=m", "age", "grade=2"], np.array([[1.0, 61, 1]]))
    np.testing.assert_array_equal(aligned, [[61, 1, 0, 0, 1, np.nan]])
