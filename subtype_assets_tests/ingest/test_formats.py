"""The same small cohort, as other programs save it."""

import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata

from subtype_assets.errors import InputError
from subtype_assets.ingest.gene_sets import read_gene_list, read_gene_sets
from subtype_assets_tests.ingest.reading import COUNTS, OS, Cohort

TABLE = pd.DataFrame(
    {
        "id": ["S1", "S2", "S3"],
        "site": ["Zürich", "Besançon", "Córdoba"],
        "days": [100.0, 1250.0, 30.0],
        "dead": [1.0, 0.0, 1.0],
    }
)
VALUES = {"EGFR": [1000, 2000, 3000], "KRAS": [5, 8, 7], "TP53": [10, 20, 30]}


def xpt_from_windows(path):
    pyreadstat.write_xport(TABLE.replace({"ü": "1", "ç": "2", "ó": "3"}, regex=True), path)
    written = path.read_bytes()
    for plain, accented in {"Z1r": "Zür", "n2o": "nço", "C3r": "Cór"}.items():
        written = written.replace(plain.encode(), accented.encode("cp1252"))
    path.write_bytes(written)


def dataset_json(path):
    columns = [{"itemOID": name, "name": name} for name in TABLE]
    path.write_text(json.dumps({"records": 3, "columns": columns, "rows": TABLE.values.tolist()}))


SAVERS = {
    "windows.csv": lambda p: TABLE.to_csv(p, index=False, encoding="cp1252"),
    "unicode.txt": lambda p: TABLE.to_csv(p, index=False, sep="\t", encoding="utf-16"),
    "text.xls": lambda p: TABLE.to_csv(p, index=False, sep="\t"),
    "title.csv": lambda p: p.write_text("Cohort, first visit, 2024\n" + TABLE.to_csv(index=False)),
    "c.sav": lambda p: pyreadstat.write_sav(TABLE, p),
    "c.dta": lambda p: TABLE.to_stata(p, write_index=False, version=118),
    "c.rds": lambda p: rdata.write_rds(p, TABLE),
    "c.rda": lambda p: rdata.write_rda(p, {"clinical": TABLE}),
    "c.xpt": xpt_from_windows,
    "c.json": dataset_json,
}


@pytest.mark.parametrize("name", SAVERS)
def test_a_table_from_any_program(tmp_path, name):
    SAVERS[name](tmp_path / name)
    cohort = Cohort(tmp_path, clinical=name, endpoints=OS)
    assert cohort.clinical()["site"].tolist() == TABLE["site"].tolist()
    assert cohort.endpoints().iloc[:, 2:4].values.tolist() == [[100, 1], [1250, 0], [30, 1]]


def test_spss_labels_say_what_a_code_means(tmp_path):
    labels = {"dead": {1: "Dead", 2: "Alive"}}
    coded = TABLE.assign(dead=[1, 2, 1])
    pyreadstat.write_sav(coded, tmp_path / "c.sav", variable_value_labels=labels)
    endpoints = Cohort(tmp_path, clinical="c.sav", endpoints=OS).endpoints()
    assert endpoints["is_event"].tolist() == [True, False, True]


def text(header, row):
    """A line for each gene; `row` is formatted with its name and its three values."""
    lines = [header, *(row.format(*values, gene=gene) for gene, values in VALUES.items())]
    return "\n".join(lines).replace(",", "\t") + "\n"


MATRICES = {
    "nf-core": text("gene_id,gene_name,S1,S2,S3", "{gene},{gene},{0},{1},{2}"),
    "RSEM": text("gene_id,transcript_id(s),S1,S2,S3", "{gene},T1;T2,{0},{1},{2}"),
    "annotation anywhere": text("gene,S1,note,S2,S3,Length", "{gene},{0},a {gene},{1},{2},900"),
    "names last": text("S1,S2,S3,gene", "{0},{1},{2},{gene}"),
    "length first": text("Length,gene_id,S1,S2,S3", "900,{gene},{0},{1},{2}"),
    "Firehose": text(
        "Hybridization REF,S1,S2,S3\ngene_id" + ",normalized_count" * 3, "{gene},{0},{1},{2}"
    ),
    "Firehose pairs": text(
        "Hybridization REF,S1,S1,S2,S2,S3,S3\ngene_id" + ",raw_count,scaled_estimate" * 3,
        "{gene},{0},0.1,{1},0.2,{2},0.3",
    ),
    "Illumina": text(
        "ID_REF,S1,Detection Pval,S2,Detection Pval,S3,Detection Pval",
        "{gene},{0},0.1,{1},0,{2},0.3",
    ),
    "GenomeStudio": text(
        "TargetID" + "".join(f",S{n}.AVG_Signal,S{n}.Detection Pval" for n in (1, 2, 3)),
        "{gene},{0},0.1,{1},0,{2},0.3",
    ),
    "MaxQuant": text(
        "Protein IDs,Score,Intensity"
        + "".join(f",Intensity S{n},LFQ intensity S{n}" for n in (1, 2, 3))
        + ",Reverse\nREV__X,1,1,1,1,1,1,1,1,+",
        "{gene},3.5,9,1,{0},1,{1},1,{2},",
    ),
    "DIA-NN": text("Genes,N.Sequences,S1,S2,S3", "{gene},4,{0},{1},{2}"),
}


@pytest.mark.parametrize("tool", MATRICES)
def test_only_samples_become_samples(tmp_path, tool):
    matrix = Cohort(tmp_path, {"m.csv": MATRICES[tool]}).matrix()
    assert list(matrix.index) == ["S1", "S2", "S3"] and matrix.to_dict("list") == VALUES


ONE_SAMPLE = {
    "S{}/quant.sf": ("Name,Length,EffectiveLength,TPM,NumReads", "{gene},9,8.5,0.5,{N}"),
    "S{}.genes.results": ("gene_id,length,expected_count,TPM,FPKM", "{gene},9,{N},0.5,0.7"),
    "S{}.htseq.txt": ("", "{gene},{N}"),
}


@pytest.mark.parametrize("name", ONE_SAMPLE)
def test_a_file_for_each_sample(tmp_path, name):
    header, row = ONE_SAMPLE[name]
    files = {f"q/{name.format(n + 1)}": text(header, row.replace("N", str(n))) for n in range(3)}
    assert Cohort(tmp_path, files, {"path": "q"}).matrix().to_dict("list") == VALUES
    if "/" not in name:
        alone = Cohort(tmp_path, view={"path": f"q/{name.format(2)}"}).matrix()
        assert alone.to_dict("index") == {"S2": {"EGFR": 2000, "KRAS": 8, "TP53": 20}}


def test_zeros_and_words_that_mean_not_measured(tmp_path):
    files = {"m.csv": COUNTS.replace("30\n", "Filtered\n")}
    with pytest.raises(InputError, match="row 2, column 4: not a finite number"):
        Cohort(tmp_path, files).view()
    matrix = Cohort(tmp_path, view={"missing": [0, "filtered"]}).matrix()
    assert matrix.isna().stack().loc[lambda gap: gap].index.tolist() == [
        ("S2", "KRAS"),
        ("S3", "TP53"),
    ]


def test_segments_are_averaged_over_each_megabase(tmp_path):
    rows = ["S1,1,0,499999,9,1.0", "S1,1,500000,1999999,9,-0.5", "S2,chr1,0,999999,9,0.2"]
    segments = "\n".join(["ID,chrom,loc.start,loc.end,num.mark,seg.mean", *rows, "S2,X,1,9,9,3"])
    view = Cohort(tmp_path, {"m.csv": segments}, {"scale": "numeric"}).view()
    np.testing.assert_allclose(view.values, [[0.25, -0.5], [0.2, np.nan]])


def test_gene_lists_and_sets_as_people_write_them(tmp_path):
    (tmp_path / "list").write_text("TP53, MYC, EGFR,\nKRAS, C9orf72\n")
    assert read_gene_list(tmp_path / "list") == ["C9orf72", "EGFR", "KRAS", "MYC", "TP53"]
    (tmp_path / "sets").write_text("up\tTP53\tMYC\nup\tEGFR\tKRAS\n")
    assert read_gene_sets(tmp_path / "sets") == {"up": ["EGFR", "KRAS"], "up (2)": ["MYC", "TP53"]}
