import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subtype_assets.errors import InputError
from subtype_assets.ingest import files
from subtype_assets_tests.ingest.reading import CLINICAL, COUNTS, OS, Cohort, assert_same_view

CLEAN = "gene,S1,S2\nEGFR,1200.5,\nKRAS,0,4\nTP53,3.25,14\n"
NUMERIC = {"scale": "numeric"}


def test_samples_and_features_are_sorted_with_their_values(tmp_path):
    cohort = Cohort(tmp_path, {"m.csv": COUNTS})
    assert cohort.matrix().to_dict("list") == {
        "EGFR": [1000, 2000, 3000],
        "KRAS": [5, 0, 7],
        "TP53": [10, 20, 30],
    }
    assert cohort.view().positions == {"S1": 3, "S2": 2, "S3": 4}


MESSY = {
    "semicolons and decimal commas": "gene;S1;S2\nEGFR;1.200,5;\nKRAS;0;4\nTP53;3,25;14\n",
    "thousands": 'gene,S1,S2\nEGFR,"1,200.5",n/a\nKRAS,0,4\nTP53,3.25,14\n',
    "title and empty rows": "Our data,,\n,,\n" + CLEAN.replace("\nKRAS", "\n\n,,\nKRAS") + "\n",
    "R's short header": '"S1" "S2"\n"EGFR" 1200.5 NA\n"KRAS" 0 4\n"TP53" 3.25 14\n',
    "row numbers": ",gene,S1,S2\n0,EGFR,1200.5,\n1,KRAS,-0,4\n2,TP53,3.25,14\n",
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.replace(",", "\t").encode()),
    "turned": "id,TP53,EGFR,KRAS\nS2,14,[Not Available],4\nS1,3.25,1200.5,0\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "commented header": "#" + CLEAN,
    "totals": "gene,S1,S2,Total\nEGFR,1200.5,,1\nKRAS,0,4,4\nTP53,3.25,14,17\nTotal,1,2,3\n",
    "GCT 1.2": "#1.2\n3\t2\nName\tDescription\tS1\tS2\nEGFR\t1\t1200.5\t\nKRAS\t2\t0\t4\n"
    "TP53\t3\t3.25\t14\n",
    "GCT 1.3": "#1.3\n3\t2\t1\t1\nid\tnote\tS1\tS2\nsex\tna\tF\tM\nEGFR\ta\t1200.5\t\n"
    "KRAS\tb\t0\t4\nTP53\tc\t3.25\t14\n",
}


@pytest.mark.parametrize("form", MESSY)
def test_messy_text_equals_clean_text(tmp_path, form):
    clean = Cohort(tmp_path, {"m.csv": CLEAN}, NUMERIC).view()
    np.testing.assert_array_equal(clean.values, [[1200.5, 0, 3.25], [np.nan, 4, 14]])
    assert_same_view(Cohort(tmp_path, {"m.csv": MESSY[form]}, NUMERIC).view(), clean)


def test_every_format_gives_the_same_view_and_clinical_table(tmp_path):
    import anndata
    import mudata
    from scipy import sparse

    rng = np.random.default_rng(0)
    clinical = pd.read_csv(io.StringIO(CLINICAL), index_col=0)
    matrix = pd.DataFrame(rng.normal(size=(3, 4)), clinical.index, ["TP53", "MYC", "EGFR", "KRAS"])
    matrix.iloc[0, 1] = np.nan
    matrix = matrix.round(9)
    for name, table in {"m": matrix.T, "c": clinical}.items():
        table.to_csv(tmp_path / f"{name}.csv")
        table.to_excel(tmp_path / f"{name}.xlsx", startrow=2)
        table.to_parquet(tmp_path / f"{name}.parquet")
    annotated = anndata.AnnData(
        sparse.csr_matrix(matrix), clinical, pd.DataFrame(index=list(matrix))
    )
    annotated.write_h5ad(tmp_path / "m.h5ad")
    with mudata.set_options(pull_on_update=False):
        mudata.MuData({"rna": annotated}).write(tmp_path / "m.h5mu")
    text = Cohort(tmp_path, view=NUMERIC, clinical="c.csv")
    for suffix in ("xlsx", "parquet", "h5ad", "h5mu"):
        table = f"{'m' if 'h5' in suffix else 'c'}.{suffix}"
        other = Cohort(tmp_path, view=NUMERIC | {"path": f"m.{suffix}"}, clinical=table)
        assert_same_view(other.view(), text.view())
        pd.testing.assert_frame_equal(other.clinical(), text.clinical())
        pd.testing.assert_frame_equal(other.samples(), text.samples())


@given(st.permutations(range(5)), st.permutations(range(3)), st.sampled_from(["counts", "log2"]))
def test_order_changes_nothing_even_with_repeated_genes(tmp_path_factory, rows, columns, scale):
    values = [[1, 2, 3], [3, 2, 1], [0, 0, 1], [4, 5, 6], [7, 8, 9]]
    table = pd.DataFrame(values, ["TP53", "TP53", "TP53", "MYC", "EGFR"], ["S1", "S2", "S3"])
    folder = tmp_path_factory.mktemp("order")
    views = [
        Cohort(folder, {"m.csv": t.to_csv()}, {"scale": scale}).view()
        for t in (table, table.iloc[rows, columns])
    ]
    assert_same_view(*views)


@pytest.mark.parametrize(("scale", "expected"), [("counts", [4, 7]), ("log2", [3, 5])])
def test_two_rows_for_a_gene_are_summed_unless_logged(tmp_path, scale, expected):
    cohort = Cohort(
        tmp_path, {"m.csv": "gene,S1,S2\nTP53,1,2\nMYC,1,1\nTP53,3,5\n"}, {"scale": scale}
    )
    assert list(cohort.matrix()["TP53"]) == expected
    assert [n for what, n in cohort.view().notes.items() if "repeated features" in what] == [1]


def test_empty_cells_and_columns_stay_missing_and_are_counted(tmp_path):
    view = Cohort(tmp_path, {"m.csv": "gene,S1,S2,S3\nMYC,1,,\nTP53,2,2,\n"}).view()
    np.testing.assert_array_equal(view.values, [[1, 2], [np.nan, 2], [np.nan, np.nan]])
    assert view.notes["missing values"] == 3


def test_blocks_join_up_and_faults_cite_their_row(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_TEXT_BLOCK", 97)
    values = np.random.default_rng(1).integers(0, 10**6, (200, 3))
    table = pd.DataFrame(values, [f"g{n:03}" for n in range(200)], ["S1", "S2", "S3"])
    text = table.to_csv(lineterminator="\r\n")
    np.testing.assert_array_equal(Cohort(tmp_path, {"m.csv": text}).view().values, values.T)
    with pytest.raises(InputError, match="row 152, column 2: not a finite number"):
        Cohort(tmp_path, {"m.csv": text.replace("g150,", "g150,0x")}).view()


@pytest.mark.parametrize(
    ("text", "scale", "message"),
    [
        ("gene,S1,S2\nMYC,2.5,14\nTP53,7.1,3\n", "counts", "look like log2"),
        ("gene,S1,S2\nMYC,500000,14\nTP53,7,3\n", "log2", "look like counts"),
        ("gene,S1,S2\nMYC,0.5,2\nTP53,0,1\n", "beta", "declared as beta"),
        ("gene,S1,S2\nMYC,-inf,2\nTP53,0,1\n", "log2", "infinite"),
        ("gene,S1,S2\nMYC,1,2\nTP53,1\n", "counts", "row 3: 2 cells where the header has 3"),
        ("gene,S1,S2\nMYC,1,2\nKRAS,1,2\nTP53,1,2,3\n", "counts", "row 4: more cells"),
        ("gene,S1,S1\nMYC,1,2\nTP53,1,2\n", "counts", "column 2 comes again"),
        ("gene;S1;S2\nMYC;1.200;2\nTP53;1;2\n", "numeric", "read two ways"),
        ("gene\tS1\tS2\nMYC\t1,200\t2\nTP53\t1\t2\n", "numeric", "read two ways"),
        ("id,aa,bb\ncc,1,2\ndd,3,4\n", "counts", "Set `orientation`"),
        ("id,height,weight\na1,1,2\na2,3,4\na3,5,6\n", "numeric", "Set `orientation`"),
        ("gene,S1,S2\nMYC,x,2\nEGFR,y,2\nTP53,1,2\n", "counts", "row 2, column 2"),
        ("gene,S1,S2\n", "counts", "no values"),
        ("", "counts", "holds no table"),
        (bytes(range(256)), "counts", "not text in UTF-8"),
        (gzip.compress(COUNTS.encode(), mtime=0)[:-12], "counts", "cut short"),
    ],
)
def test_refusals_name_the_file_and_no_sample(tmp_path, text, scale, message):
    with pytest.raises(InputError, match=message) as refusal:
        Cohort(tmp_path, {"m.csv": text}, {"scale": scale}).view()
    assert str(refusal.value).startswith("m.csv") and "S1" not in str(refusal.value)


def test_the_decimal_setting_settles_an_ambiguous_number(tmp_path):
    files = {"m.csv": "gene;S1;S2\nMYC;1.200;2\nTP53;1;2\n"}
    assert Cohort(tmp_path, files, {"decimal": ","}).matrix().loc["S1", "MYC"] == 1200


def test_names_give_ids_and_spreadsheet_dates_are_undone(tmp_path):
    names = ["ENSG00000141510.15", "ENSG00000002586.18_PAR_Y", "EGFR|1956", "?|100130426", "7157.0"]
    names += ["AC004086.1", "2-Sep", "1-Mar", "__no_feature"]
    text = "gene,S1\n" + "".join(f"{name},1\n" for name in names)
    features = Cohort(tmp_path, {"m.csv": text}).view().features.iloc[:, :4].fillna("")
    assert features.to_numpy().tolist() == [
        ["7157", "", "", "7157"],
        ["?|100130426", "", "", "100130426"],
        ["AC004086.1", "AC004086.1", "", ""],
        ["EGFR|1956", "EGFR", "", "1956"],
        ["ENSG00000141510", "", "ENSG00000141510", ""],
        ["SEPT2", "SEPT2", "", ""],
    ]


def test_annotation_joins_on_whichever_id_the_view_uses(tmp_path):
    genes = (
        "gene_id,symbol,gene_type,length\nENSG01.2,TP53,protein_coding,2500\nENSG02,XIST,lnc,9\n"
    )
    features = (
        Cohort(tmp_path, {"m.csv": COUNTS, "g.csv": genes}, {"genes": "g.csv"}).view().features
    )
    assert features.iloc[2].dropna().tolist() == ["TP53", "TP53", "ENSG01", "protein_coding", 2500]
    assert features["symbol"].tolist() == ["EGFR", "KRAS", "TP53"]


def test_a_geo_platform_gives_each_gene_each_samples_highest_probe(tmp_path):
    platform = (
        "^PLATFORM = GPL1\n!Platform_title = x\n#ID = probe\n!platform_table_begin\n"
        "ID\tGene Symbol\n1_at\tTP53\n2_at\tTP53\n3_at\tA /// B\n4_at\tMYC\n!platform_table_end\n"
    )
    matrix = "ID_REF,GSM1,GSM2\n1_at,2,10\n2_at,8,9\n3_at,5,5\n4_at,6,7\n"
    files = {"m.csv": matrix, "p.txt": platform}
    view = Cohort(tmp_path, files, {"scale": "log2", "genes": "p.txt"}).view()
    assert view.features[["feature", "symbol"]].to_numpy().tolist() == [
        ["MYC", "MYC"],
        ["TP53", "TP53"],
    ]
    assert view.values.tolist() == [[6, 8], [7, 10]]


def test_mixed_columns_become_numbers_and_indicators(tmp_path):
    files = {"m.csv": CLINICAL.replace("70,M", "70,.").replace(",F,30", ",m,30")}
    matrix = Cohort(tmp_path, files, {"scale": "mixed", "columns": ["sex", "age"]}).matrix()
    assert list(matrix) == ["age", "sex=F", "sex=m"]
    np.testing.assert_array_equal(matrix, [[61.5, 1, 0], [70, np.nan, np.nan], [np.nan, 0, 1]])


def test_a_typo_does_not_turn_numbers_into_levels(tmp_path):
    text = "id,age\n" + "".join(f"S{n},{40 + n}\n" for n in range(20)) + "S99,6o\n"
    with pytest.raises(InputError, match='"age" has text in 1 of its cells, first in row 22'):
        Cohort(tmp_path, {"m.csv": text}, {"scale": "mixed", "columns": ["age"]}).view()


def test_a_matrix_that_holds_an_outcome_is_refused(tmp_path):
    files = {"m.csv": "patient,g1,g2,DAYS\nS1,1,2,100\nS2,3,4,1250\n", "c.csv": CLINICAL}
    with pytest.raises(InputError, match='holds "DAYS"'):
        Cohort(tmp_path, files, NUMERIC, clinical="c.csv", endpoints=OS).view()


def test_adqs_gives_observed_baseline_answers(tmp_path):
    text = (
        "STUDYID,USUBJID,PARAMCD,AVAL,ABLFL,DTYPE\nX,A,Q1,1,Y,\nX,A,Q1,4,,\nX,A,Q2,2,Y,\n"
        "X,B,Q1,3,Y,\nX,B,Q2,4,Y,LOCF\n"
    )
    view = {"scale": "qlq_items"}
    np.testing.assert_array_equal(
        Cohort(tmp_path, {"m.csv": text}, view).matrix(), [[1, 2], [3, np.nan]]
    )
    with pytest.raises(InputError, match="rows 2 and 7 have the same id"):
        Cohort(tmp_path, {"m.csv": text + "X,A,Q1,2,Y,\n"}, view).view()
