import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import norm

from subtype_assets.methods.agreement import adjusted_rand
from subtype_assets.methods.learners.spectral import Spectrum, affinity, cut
from subtype_assets_tests.methods.planted import planted

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

POINTS = planted(sizes=(200, 150, 100), widths=(40,), gap=0.5)[0]["view0"]
DISTANCES = cdist(POINTS, POINTS)
KERNEL = affinity(DISTANCES)


def test_kernel_is_a_normal_density_with_a_local_width():
    reach = np.sort(DISTANCES)[:, 1:21].mean(axis=1)
    width = 0.5 * (reach[:, None] + reach + DISTANCES) / 3
    np.testing.assert_allclose(KERNEL, norm.pdf(DISTANCES, scale=width), rtol=1e-12)


def test_an_eigenvalue_tied_with_the_next_is_left_out():
    assert len(Spectrum(np.kron(np.eye(3) + 0.1, KERNEL[:150, :150])).leading(2)[0]) == 1


def test_vectors_do_not_depend_on_earlier_questions():
    asked = Spectrum(KERNEL)
    asked.leading(8)
    np.testing.assert_array_equal(asked.leading(3)[1], Spectrum(KERNEL).leading(3)[1])


def test_many_copies_of_two_patients_form_two_clusters():
    rows = np.arange(450) % 2
    assert adjusted_rand(cut(affinity(DISTANCES[np.ix_(rows, rows)]), 4), rows) == 1
