"""A matrix that is too large to copy gives what a small one does."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subtype_assets.ingest import sorting
from subtype_assets.store import objects, step
from subtype_assets_tests.lakes import build, small_lake


@given(st.data(), st.integers(1, 9), st.integers(1, 9), st.sampled_from("CF"))
def test_sorting_in_place_is_indexing(data, height, width, order):
    values = np.arange(height * width, dtype=np.float32).reshape(height, width).copy(order)
    rows, columns = (
        np.array(data.draw(st.lists(st.integers(0, n - 1), min_size=1, unique=True)))
        for n in values.shape
    )
    expected = values[np.ix_(rows, columns)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sorting, "MOST_COPIED", 0)
        taken = sorting.take(values, rows, columns, "matrix")
    assert np.array_equal(taken, expected) and np.shares_memory(taken, values)


def test_a_study_that_holds_one_matrix_at_a_time_gives_the_same_results(tmp_path, monkeypatch):
    def results(name):
        lake = small_lake(tmp_path / name)
        build(lake, draws=False)
        return [lake.sql(f"from {view} order by all") for view in ("labels", "feature_tests")]

    held = results("held")
    monkeypatch.setattr(sorting, "MOST_COPIED", 0)
    monkeypatch.setattr(step, "_MOST_VALUES_HELD", 0)
    monkeypatch.setattr(objects, "_VALUES_PER_ROW_GROUP", 2000)
    assert all(one.equals(other) for one, other in zip(held, results("streamed"), strict=True))
