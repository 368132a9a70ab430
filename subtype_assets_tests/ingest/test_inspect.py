import pytest

from subtype_assets.errors import InputError
from subtype_assets.ingest.inspect.cohort import infer_cohort
from subtype_assets.ingest.inspect.draft import Options
from subtype_assets_tests.ingest.reading import COUNTS


def infer(folder, files, **options):
    for name, text in files.items():
        (folder / name).write_text(text)
    return infer_cohort(list(files), Options(**options), folder.joinpath)


def test_each_file_gets_its_role(tmp_path):
    files = {
        "a.csv": "sample,patient,plate\nS1,P1,x\nS2,P2,x\nS3,P3,y\n",
        "b.csv": "patient,OS_MONTHS,OS_STATUS,arm\nP1,3,1:DECEASED,Placebo\nP2,9,0:LIVING,Drug\n",
        "c.csv": "gene_id,symbol,length\nENSG01,TP53,2500\n",
        "d.csv": "Hugo_Symbol,Variant_Classification,Tumor_Sample_Barcode\nMYC,Silent,S1\n",
        "counts.csv": COUNTS,
    }
    cohort, said = infer(tmp_path, files)
    view = {"path": "counts.csv", "scale": "counts", "orientation": "features_in_rows"}
    assert cohort == {
        "views": {"mrna": view | {"genes": "c.csv"}},
        "clinical": "b.csv",
        "samples": "a.csv",
        "endpoints": {"os": {"time": "OS_MONTHS", "event": "OS_STATUS", "unit": "months"}},
        "mutations": "d.csv",
        "treatment": {"arm": "arm", "control": "Placebo"},
    }
    assert all(any(sentence.startswith(name) for sentence in said) for name in files)


def test_clinical_ids_settle_the_orientation(tmp_path):
    files = {"m.csv": "id,aa,bb\ncc,1.5,2\ndd,3,4\n", "c.csv": "id,sex\ncc,F\ndd,M\n"}
    assert infer(tmp_path, files)[0]["views"]["mrna"]["orientation"] == "samples_in_rows"


@pytest.mark.parametrize(
    ("files", "option", "value"),
    [
        ({"m.csv": "id,aa,bb\ncc,1.5,2\ndd,3,4\n"}, "orientation", "samples_in_rows"),
        ({"m.csv": COUNTS.replace("2000", "2000.5")}, "scale", "tpm"),
        ({"m.csv": COUNTS, "c.csv": "id,OS,OS.CNSR\nS1,5,1\nS2,7,0\n"}, "unit", "months"),
        ({"m.csv": COUNTS, "c.csv": "id,os_days,os_status\nS1,5,1\nS2,7,2\n"}, "event", "2"),
        ({"m.csv": COUNTS, "c.csv": "id,os_days,os_censor\nS1,5,1\nS2,7,0\n"}, "event", "0"),
        ({"m.csv": COUNTS, "c.csv": "a,b,age\nS1,S2,5\nS2,S1,7\n"}, "id", "b"),
        ({"c.csv": "id,age,sex\nS1,5,F\nS2,7,M\n"}, "columns", ("age",)),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(tmp_path, files, option, value):
    with pytest.raises(InputError, match=f"--{option}"):
        infer(tmp_path, files)
    settled = str(infer(tmp_path, files, **{option: value})[0])
    assert repr(list(value) if option == "columns" else value) in settled


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"counts.csv": COUNTS}, {"scale": "log2"}, "look like counts"),
        ({"counts.csv": COUNTS}, {"scale": "count"}, 'Did you mean "counts"'),
        ({"counts.csv": COUNTS, "c.csv": "id,sex\nQ-1,F\n"}, {}, "no id in common"),
        ({"c.csv": "id,age,x\nS1,5,1.5\n"}, {}, 'c.csv is not: its column "age" .* --columns'),
    ],
)
def test_a_cohort_that_could_not_be_read_is_not_written(tmp_path, files, options, message):
    with pytest.raises(InputError, match=message):
        infer(tmp_path, files, **options)


def test_named_columns_make_a_table_of_numbers_clinical(tmp_path):
    files = {"counts.csv": COUNTS, "c.csv": "id,futime,fustat\nS1,5,1\nS2,70,0\n"}
    cohort, _ = infer(tmp_path, files, endpoint=("os=futime,fustat",), unit="days")
    assert cohort["endpoints"] == {"os": {"time": "futime", "event": "fustat", "unit": "days"}}
