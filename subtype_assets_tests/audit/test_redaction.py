"""A source is redacted exactly, or not at all."""

import json

import pytest

from subtype_assets.audit.person import Person, form
from subtype_assets.audit.redaction import Redactor
from subtype_assets.audit.tokens import Tokens, tokens_of
from subtype_assets.store.layout import Layout

OTHERS = frozenset(map(form, ["PT-002", "PT-001-2", "PT-0011"]))
PERSON = Person(frozenset({"PT-001"}), frozenset({"S9001"}), OTHERS)


def redacted(folder, text):
    (folder / "given").write_bytes(text.encode())
    checksum = Redactor(PERSON, folder).copy(folder / "given")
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
