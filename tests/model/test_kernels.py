"""The loops that are called directly do what scipy's operators do, on whichever scipy this is."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from dpcourse.model import kernels
from dpcourse.model.kernels import add_product, plus_product, take_rows


def random_matrix(rng, rows, columns):
    """With empty rows, and with indices of either width."""
    dense = rng.random((rows, columns)) * (rng.random((rows, columns)) < rng.choice([0, 0.1, 0.6]))
    P, width = sparse.csr_array(dense), rng.choice([np.int32, np.int64])
    P.indices, P.indptr = P.indices.astype(width), P.indptr.astype(width)
    return dense, P


@pytest.mark.parametrize("long", [0, kernels.LONG], ids=["in halves", "whole"])
@pytest.mark.parametrize("seed", range(20))
def test_products_and_rows_are_those_of_the_dense_matrix(seed, long, monkeypatch):
    monkeypatch.setattr(kernels, "LONG", long)
    rng = np.random.default_rng(seed)
    n = int(rng.integers(1, 30))
    (dense, P), x, b = random_matrix(rng, 3 * n, n), rng.normal(size=n), rng.normal(size=(3, n))
    expected, before = b + (dense @ x).reshape(3, n), b.copy()
    assert_allclose(plus_product(b, P, x), expected, atol=1e-13)
    assert_allclose(plus_product(np.asfortranarray(b), P, x), expected, atol=1e-13)
    assert_array_equal(b, before)
    rows = rng.integers(-3 * n * (seed % 2), 3 * n, rng.integers(0, 50))
    taken = take_rows(P, rows)
    taken.check_format()
    assert_array_equal(taken.toarray(), dense[rows])
    assert_array_equal(taken.T.toarray(), dense[rows].T)
    assert_array_equal(P.toarray(), dense)


@pytest.mark.parametrize("seed", range(10))
def test_a_row_reads_what_earlier_rows_wrote(seed):
    rng = np.random.default_rng(seed)
    (dense, P), x = random_matrix(rng, 12, 12), rng.normal(size=12)
    expected = x.copy()
    for s in range(12):
        expected[s] += dense[s] @ expected
    assert_allclose(add_product((P.indptr, P.indices, P.data), x, x), expected, atol=1e-12)


def test_what_is_out_of_range_never_reaches_compiled_code():
    P = sparse.eye_array(3, format="csr")
    with pytest.raises(IndexError):
        take_rows(P, np.array([3]))
    with pytest.raises(ValueError, match="mismatch"):
        plus_product(np.zeros(3), P, np.zeros(2))
