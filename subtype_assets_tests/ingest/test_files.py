import io
import tarfile
import zipfile

import h5py
import pandas as pd
import pytest

from subtype_assets.errors import InputError
from subtype_assets.ingest import limits
from subtype_assets.ingest.table_files import read_table
from subtype_assets_tests.ingest.reading import CLINICAL, COUNTS, Cohort

RNA = "genetic_alteration_type: MRNA_EXPRESSION\n"
STUDY = {
    "meta_rna.txt": RNA + "stable_id: rna\ndata_filename: a.txt",
    "meta_z.txt": RNA + "datatype: Z-SCORE\ndata_filename: z.txt",
    "a.txt": "Hugo_Symbol\tEntrez_Gene_Id\tS1\tS2\nTP53\t7157\t30.5\t2\n\t1956\t3\t4\n",
    "z.txt": "Hugo_Symbol\tS1\tS2\nTP53\t-1\t1\n",
}


def pack(path, members):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in members.items():
                archive.writestr(name, text)
        return
    with tarfile.open(path, "w:gz") as archive:
        for name, text in members.items():
            info = tarfile.TarInfo(name)
            info.size, info.type = len(text), tarfile.REGTYPE if text else tarfile.SYMTYPE
            archive.addfile(info, io.BytesIO(text.encode()))


@pytest.mark.parametrize("name", ["study.tar.gz", "study.zip"])
def test_a_study_is_read_from_its_archive_and_z_scores_are_passed_over(tmp_path, name):
    pack(tmp_path / name, {f"study/{member}": text for member, text in STUDY.items()})
    matrix = Cohort(tmp_path, view={"path": name, "scale": "tpm"}).matrix()
    assert matrix.to_dict("list") == {"1956": [3, 4], "TP53": [30.5, 2]}
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    ("name", "member", "text"),
    [("a.zip", "../m.csv", COUNTS), ("a.tgz", "/m.csv", COUNTS), ("a.tgz", "link.csv", "")],
)
def test_links_and_escaping_members_are_refused(tmp_path, name, member, text):
    pack(tmp_path / name, {member: text})
    with pytest.raises(InputError, match="outside the archive's folder"):
        Cohort(tmp_path, view={"path": name}).view()


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "h5ad", "xpt", "zip", "tar.gz"])
def test_a_file_that_is_not_what_its_name_says(tmp_path, suffix):
    with pytest.raises(InputError, match=r"not a readable|damaged"):
        Cohort(tmp_path, {f"m.{suffix}": COUNTS}, {"path": f"m.{suffix}"}).view()


def test_a_missing_file_is_named_as_written(tmp_path):
    with pytest.raises(InputError, match=r"^m.csv: no such file"):
        Cohort(tmp_path).view()


@pytest.mark.parametrize(
    ("shape", "message"),
    [((10, 3_000_000), "at most 2,000,000 features"), ((400_000, 1_500_000), "GB of memory")],
)
def test_a_vast_matrix_is_refused_from_its_shape(tmp_path, shape, message):
    with h5py.File(tmp_path / "m.h5ad", "w") as file:
        file.create_dataset("X", shape, "f4", chunks=(1, 1000))
    with pytest.raises(InputError, match=message):
        Cohort(tmp_path, view={"path": "m.h5ad"}).view()


def test_text_is_refused_from_its_first_block_when_memory_is_short(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "available_memory", lambda: 70_000_000)
    header = "gene," + ",".join(f"S{n}" for n in range(1000)) + "\n"
    text = header + ("TP53" + ",1" * 1000 + "\n") * 10_000
    with pytest.raises(InputError, match=r"needs about 0.1 GB"):
        Cohort(tmp_path, {"m.csv": text}).view()


def test_a_workbook_with_several_tables_needs_a_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "c.xlsx") as book:
        for name in ("OAK", "POPLAR"):
            pd.DataFrame({"id": [1], "trial": [name]}).to_excel(book, sheet_name=name, index=False)
    with pytest.raises(InputError, match="OAK, POPLAR"):
        read_table(tmp_path / "c.xlsx")
    assert read_table(tmp_path / "c.xlsx", sheet="poplar").loc[2].tolist() == ["1", "POPLAR"]


def test_a_table_edited_in_place_is_read_afresh(tmp_path):
    for age in (70, 71):
        (tmp_path / "c.csv").write_text(CLINICAL.replace("70", str(age)))
        assert read_table(tmp_path / "c.csv").loc[3, "age"] == age
