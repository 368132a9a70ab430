"""Declared tables: what is refused, and what counts as the same content."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subtype_assets import InputError
from subtype_assets.store.layout import Layout
from subtype_assets.store.objects import Matrix, Objects
from subtype_assets.store.tables import COUNT, FLAG, ID, NUMBER, SHARE, TEXT, SchemaFault, Table

TABLE = Table("shares", "A share.", {"patient": ID, "share": SHARE}, key=("patient",))
LOOSE = Table("loose", "Anything.", {"text": TEXT.optional, "number": NUMBER.optional})
ROWS = st.lists(
    st.tuples(st.none() | st.text("ab", max_size=2), st.sampled_from([None, 0.0, 1.0])), max_size=3
)


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    return Objects(Layout(tmp_path_factory.mktemp("objects")))


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ({"patient": ["SECRET"], "share": [1.5]}, "share"),
        ({"patient": ["SECRET"], "share": ["SECRET"]}, "share"),
        ({"patient": ["SECRET"], "share": [None]}, "share"),
        ({"patient": ["SECRET"]}, "share"),
        ({"patient": ["SECRET", "SECRET"], "share": [0, 1]}, "patient"),
    ],
)
def test_a_fault_names_the_column_and_no_value(content, column):
    with pytest.raises(SchemaFault, match=f'column "{column}"') as fault:
        TABLE.to_arrow(content)
    assert "SECRET" not in str(fault.value)
    assert fault.value.__context__ is None


@pytest.mark.parametrize(
    ("kind", "value"), [(NUMBER, "x"), (COUNT, 1.5), (COUNT, np.inf), (FLAG, "no"), (FLAG, 2)]
)
def test_a_value_of_another_type_is_refused(kind, value):
    with pytest.raises(SchemaFault, match='column "cell"'):
        Table("cells", "A cell.", {"cell": kind}).to_arrow({"cell": [value]})


@given(ROWS, ROWS)
def test_hashes_are_equal_exactly_when_contents_are(objects, first, second):
    frames = [pd.DataFrame(rows, columns=["text", "number"]) for rows in (first, second)]
    hashes = [LOOSE.store(objects, LOOSE.to_arrow(frame)).hash for frame in frames]
    assert (hashes[0] == hashes[1]) == (first == second)


def test_a_matrix_comes_back_as_it_went_in(objects):
    values = np.random.default_rng(0).normal(size=(5, 900_000)).astype(np.float32)
    values[1, 2], values[3, 4] = np.nan, -0.0
    rows = pd.DataFrame({"patient": list("abcde"), "share": 0.5})
    stored = TABLE.store(objects, TABLE.to_arrow(Matrix(rows, values)), values)
    np.testing.assert_array_equal(objects.matrix(stored.hash).values, values)
    assert TABLE.store(objects, TABLE.to_arrow(rows), np.asfortranarray(values + 0)) == stored
    values[0, 0] = np.inf
    with pytest.raises(SchemaFault, match="infinite"):
        TABLE.to_arrow(Matrix(rows, values))


def test_a_damaged_object_is_never_read_as_data(objects):
    content = {"patient": [f"p{n}" for n in range(500)], "share": np.linspace(0, 1, 500)}
    stored = TABLE.store(objects, TABLE.to_arrow(content))
    damaged = bytearray(objects.path(stored.hash).read_bytes())
    damaged[len(damaged) // 2] ^= 1
    objects.path(stored.hash).write_bytes(damaged)
    with pytest.raises(InputError, match="damaged"):
        objects.frame(stored.hash)


def test_a_column_that_is_numbers_in_one_piece_and_text_in_another_joins_as_text(objects):
    table = Table("open", "A patient.", {"patient": ID}, is_open=True)
    pieces = [{"patient": ["a"], "age": [63.0], "dose": 1}, {"patient": ["b"], "age": ["<60"]}]
    joined = objects.joined([table.store(objects, table.to_arrow(p)).hash for p in pieces])
    assert joined["age"].tolist() == ["63", "<60"] and joined["dose"][0] == 1
