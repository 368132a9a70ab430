"""A source is redacted exactly, or not at all."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from subtype_assets.audit.erasure.redaction import Redactor
from subtype_assets.audit.people.person import Person, form
from subtype_assets.audit.people.tokens import Tokens, tokens_of
from subtype_assets.store.layout import Layout

OTHERS = frozenset(map(form, ["PT-002", "PT-001-2", "PT-0011"]))
PERSON = Person(frozenset({"PT-001"}), frozenset({"S9001"}), OTHERS)


def redacted(folder, text, person=PERSON):
    (folder / "given").write_bytes(text.encode())
    checksum = Redactor(person, folder).copy(folder / "given")
    return checksum and (folder / checksum).read_bytes().decode()


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("id,a\r\npt.001,1\r\nPT-001-2,2\r\nPT-0011,3\r\n", "id,a\r\nPT-001-2,2\r\nPT-0011,3\r\n"),
        ('"S9001"\t"S2"\n"g"\t1\t2\n"h"\t3\t4\n', '"S2"\n"g"\t2\n"h"\t4\n'),
        ("id\tkin\nPT-001\tPT-002\nPT-002\tPT-001\n", "id\tkin\nPT-002\terased\n"),
        ('id,a\nPT-001,"x, y"\nPT-002,z\n', "id,a\nPT-002,z\n"),
        ('id,a\nPT-001,"two\nlines"\nPT-002,z\n', None),
        ("n,id,kin\n1,PT-001,PT-002\n2,PT-002,none\n", None),
        ("#1.2\n1\t2\nName\tS9001\tS2\ng\t1\t2\n", None),
        ('[{"id": "PT-001",\n"age": 5,\n"x": 1}]\n', None),
    ],
)
def test_text_tables(tmp_path, given, expected):
    assert redacted(tmp_path, given) == expected


NUMBERED = Person(frozenset({"3"}), frozenset({"3"}), frozenset("1245"))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("gene,1,3,4\nA,3,7,3\nB,1,2,5\n", "gene,1,4\nA,3,3\nB,1,5\n"),
        ("entrez,1,3\n3,3,7\n77,1,2\n78,1,2\n", "entrez,1\n3,3\n77,1\n78,1\n"),
        ("grade,patient\n3,1\n1,003\n3,4\n", "grade,patient\n3,1\n3,4\n"),
        ('id,a\n"3",1\n2,"3, or so"\n1,3\n', 'id,a\n2,"3, or so"\n1,3\n'),
        ("x,1,3\n1,0,0\n3,0,0\n", None),
    ],
)
def test_a_number_counts_only_where_ids_stand(tmp_path, given, expected):
    assert redacted(tmp_path, given, NUMBERED) == expected


def test_a_series_matrix_loses_the_samples_column_in_every_line(tmp_path):
    lines = [
        '!Series_sample_id\t"{}S2 "',
        '!Sample_title{}\t"two"',
        "!series_matrix_table_begin",
        '"ID_REF"{}\t"S2"',
        '"1_at"{}\t2.5',
        "!series_matrix_table_end\n",
    ]
    text = "\n".join(lines)
    given = text.format("S9001 ", '\t"one"', '\t"S9001"', "\t1.5")
    assert redacted(tmp_path, given) == text.format("erased ", "", "", "")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_stay_as_they_are(tmp_path, encoding):
    (tmp_path / "given").write_text("id\ta\nPT-001\tx\nPT-002\té\n", encoding)
    checksum = Redactor(PERSON, tmp_path).copy(tmp_path / "given")
    assert (tmp_path / checksum).read_text(encoding) == "id\ta\nPT-002\té\n"


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_is_packed_again(tmp_path, kind):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.tsv").write_text("id\ta\nPT-001\t1\nPT-002\t2\n")
    (tmp_path / "in/meta.txt").write_text("name: x\n")
    archive = Path(shutil.make_archive(tmp_path / "archive", kind, tmp_path, "in"))
    shutil.unpack_archive(
        tmp_path / Redactor(PERSON, tmp_path).copy(archive), tmp_path / "out", kind
    )
    kept = {path.name: path.read_text() for path in (tmp_path / "out/in").iterdir()}
    assert kept == {"a.tsv": "id\ta\nPT-002\t2\n", "meta.txt": "name: x\n"}


@pytest.mark.parametrize("patient", ["O'Hara-17", 'AB"1234', "Hara, J-17"])
def test_an_id_with_quotes_is_found_however_they_are_escaped(tmp_path, patient):
    layout, person = Layout(tmp_path), Person(frozenset({patient}))
    tokens = Tokens(layout, tokens_of(layout, person))
    condition = "patient <> '{}'".format(patient.replace("'", "''"))
    for text in (condition, json.dumps({"where": condition}), pd.Series([patient]).to_csv()):
        for known in (person, tokens.named_in([text])):
            assert "erased" in known.scrub(text) and "17" not in known.scrub(text)


def test_a_folder_loses_the_files_that_the_patients_rows_name(tmp_path):
    texts = {
        "sheet.tsv": "file\tcase\na1.tsv\tPT-001\nb2.tsv\tPT-002\n",
        "x/a1.tsv": "g\t1\n",
        "y/b2.tsv": "g\t2\n",
        "S9001_calls.maf": "g\n",
    }
    files = {name: tmp_path / f"file{number}" for number, name in enumerate(texts)}
    for name, path in files.items():
        path.write_text(texts[name])
    listing = json.loads((tmp_path / Redactor(PERSON, tmp_path).copy(files)).read_text())
    kept = {name: (tmp_path / checksum).read_text() for name, checksum in listing.items()}
    assert kept == {"sheet.tsv": "file\tcase\nb2.tsv\tPT-002\n", "y/b2.tsv": "g\t2\n"}


def test_tokens_find_an_id_that_is_no_longer_known(tmp_path):
    layout = Layout(tmp_path / "one")
    person = Person(frozenset({"01-701-1015", "007"}), others=frozenset({"7"}))
    tokens = Tokens(layout, tokens_of(layout, person))
    assert tokens.among("patient", ["007", "7", "X01.701.1015"]) == {"007", "X01.701.1015"}
    text = "see run_01-701-1015.bam,X01.701.1015,01-701-10150"
    assert tokens.named_in([text]).scrub(text) == "see run_erased,erased,01-701-10150"
    assert not set(tokens_of(Layout(tmp_path / "two"), person)) & set(tokens_of(layout, person))
