import numpy as np
from threadpoolctl import threadpool_limits

from subtype_assets.methods.registry import make
from subtype_assets.methods.views import Views
from subtype_assets.native import one_native_thread


def test_cimlr_on_noise_gives_the_same_labels_on_any_number_of_blas_threads():
    random = np.random.default_rng(0)
    values = {name: random.standard_t(3, size=(124, 60)).astype(np.float32) for name in "abc"}

    def labels():
        return make("cimlr", {}).partition(Views.of(values), [2], 1).labels[2].tolist()

    with one_native_thread():
        alone = labels()
    with threadpool_limits(2):
        assert labels() == alone
