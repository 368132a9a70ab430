import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from subtype_assets.methods.learners.intnmf import IntNMF
from subtype_assets.methods.parallel import fan_out
from subtype_assets.methods.procedure import partition
from subtype_assets.methods.seeds import derive_seed
from subtype_assets.methods.views import Views


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")


def meet(task, barrier):
    barrier.wait(30)
    inner = fan_out(lambda _: threading.get_ident(), range(2))
    blas = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
    return task, set(inner) == {threading.get_ident()}, blas


def test_tasks_run_at_once_and_start_no_threads_of_their_own():
    assert fan_out(meet, "abc", threading.Barrier(3)) == [(task, True, {1}) for task in "abc"]


def test_a_slow_learner_s_tasks_add_up_to_its_plain_runs():
    views, learner = Views.of({"view": np.random.default_rng(0).random((40, 30))}), IntNMF(starts=2)
    for number, run in enumerate(partition(views, learner, [2, 3, 4], 2, 7)):
        plain = learner.partition(views, [2, 3, 4], derive_seed(7, "run", number), 7)
        assert list(run.labels) == [2, 3, 4]
        np.testing.assert_equal(vars(run), vars(plain))
