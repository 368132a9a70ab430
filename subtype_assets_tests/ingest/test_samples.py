import pandas as pd
import pytest

from subtype_assets.errors import InputError
from subtype_assets.ingest.ids import respell
from subtype_assets.ingest.samples import choose_samples, is_tcga
from subtype_assets_tests.ingest.reading import COUNTS, Cohort


def matrix_of(*samples):
    return f"gene,{','.join(samples)}\n" + "".join(
        f"{g}{',1' * len(samples)}\n" for g in ("MYC", "TP53")
    )


def test_barcodes_match_whatever_their_punctuation(tmp_path):
    matrix = matrix_of("TCGA.AF.2687.11A", "TCGA.AF.2687.01A.02R.1736.07")
    cohort = Cohort(
        tmp_path, {"m.csv": matrix, "c.csv": "id,age\ntcga-af-2687,57\n"}, clinical="c.csv"
    )
    samples = cohort.samples()
    assert samples.iloc[0].tolist()[1:] == ["TCGA-AF-2687", "tumour", False, "1736", "AF"]
    assert list(cohort.clinical().index) == ["TCGA-AF-2687"]
    assert choose_samples(samples).tolist() == [None, "normal sample"]
    assert is_tcga(samples["patient"]) and not is_tcga(["S1"])


def test_ids_that_r_mangled_find_their_patients(tmp_path):
    files = {"m.csv": matrix_of("X1001", "P.2"), "c.csv": "id,age\n1001,57\nP-2,60\n"}
    assert Cohort(tmp_path, files, clinical="c.csv").samples()["patient"].tolist() == [
        "P-2",
        "1001",
    ]


def test_respelling_never_merges_two_people():
    assert respell(["1", "01"], {"1"}) == {}
    assert respell(["P.1"], {"P-1", "P 1"}) == {}


def test_no_id_in_common_shows_shapes_and_no_id(tmp_path):
    files = {"m.csv": COUNTS, "c.csv": "id,age\nLUNG-017,57\n"}
    with pytest.raises(InputError, match="A9 in the first and AAAA-999 in the second") as refusal:
        Cohort(tmp_path, files, clinical="c.csv").samples()
    assert "017" not in str(refusal.value)


def test_a_samples_table_gives_patients_types_and_batches(tmp_path):
    listed = (
        "patient,sample,Sample Type,ffpe,run\n"
        "A,S1,Tumor,yes,1\nA,S2,Primary,no,2\nB,S3,Tumor,yes,2\n"
    )
    cohort = Cohort(tmp_path, {"m.csv": COUNTS, "s.csv": listed}, samples="s.csv")
    samples = cohort.samples()
    assert samples.iloc[0].tolist() == ["S1", "A", "tumour", True, 1]
    assert choose_samples(samples).tolist() == ["formalin-fixed sample", None, None]


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("01A-11H-1000-07", "01A-11R-2000-07"),
        ("01A-11R-2000-07", "01A-21R-1000-07"),
        ("01A-11D-1000-01", "01A-11W-1000-01"),
        ("01A-11W-2000-01", "01A-11D-1000-01"),
        ("01A", "01B"),
        ("01B", "06A"),
        ("06A", "11A"),
    ],
)
def test_replicates_follow_the_firehose_convention(tmp_path, better, worse):
    files = {"m.csv": matrix_of(f"TCGA-AA-0001-{better}", f"TCGA-AA-0001-{worse}")}
    samples = Cohort(tmp_path, files).samples()
    for table in (samples, samples[::-1]):
        assert table["sample"][pd.isna(choose_samples(table))].tolist() == [
            f"TCGA-AA-0001-{better}"
        ]
