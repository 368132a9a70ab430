import gc

from subtype_assets.orchestration.garbage import rare_collections


def test_overlapping_runs_leave_the_collector_as_they_found_it():
    usual, first, second = gc.get_threshold(), rare_collections(), rare_collections()
    first.__enter__(), second.__enter__()
    assert gc.get_threshold() != usual
    first.__exit__(None, None, None), second.__exit__(None, None, None)
    assert gc.get_threshold() == usual
