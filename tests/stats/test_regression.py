import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parsewave import InputError
from parsewave.stats.design import RegressionSettings, design_terms
from parsewave.stats.regression import Regression
from parsewave.stats.terms import Term

TERMS = [Term("a", "a", ["c", "d"]), Term("b", "b", ["c", "d"])]


def fit(columns, y, chunk=1):
    regression = Regression(TERMS, y.shape[1])
    x = np.column_stack([columns[name] for name in regression.names])
    for start in range(0, len(x), chunk):
        regression.step(x[start : start + chunk], y[start : start + chunk])
    return regression.fits()


def least_squares(predictors, y):
    kept = np.isfinite(predictors).all(axis=0)
    x = np.transpose(predictors)[kept]
    x = np.column_stack([np.ones(len(x)), (x - x.mean(axis=0)) / x.std(axis=0)])
    beta, residual, *_ = np.linalg.lstsq(x, y[kept])
    stderr = np.sqrt(residual / (len(x) - x.shape[1]) * np.linalg.inv(x.T @ x)[-1, -1])
    return beta[-1] / np.std(predictors[-1][kept]), stderr / np.std(predictors[-1][kept]), len(x)


@given(st.integers(0, 1000), st.integers(1, 80))
def test_any_chunking_equals_batch_least_squares_on_each_targets_words(seed, chunk):
    rng = np.random.default_rng(seed)
    a, b, c, d = rng.standard_normal((4, 60))
    columns = {"a": a + c, "b": b, "c": 1e6 + c, "d": 1e-9 * d}
    y = 1e-5 * (rng.standard_normal((60, 5)) + a[:, None] + 100)
    columns["b"][rng.integers(60, size=5)] = columns["d"][rng.integers(60)] = np.nan
    for name, ours in fit(columns, y, chunk).items():
        beta, stderr, n_words = least_squares([columns[n] for n in ("c", "d", name)], y)
        assert ours.n_words == n_words
        np.testing.assert_allclose(ours.beta, beta, atol=1e-7 * np.abs(beta).max())
        np.testing.assert_allclose(ours.stderr, stderr, rtol=1e-6)


def test_constant_and_collinear_predictors_are_named_not_fitted():
    rng = np.random.default_rng(0)
    a, c, y = rng.standard_normal(40), rng.standard_normal(40), rng.standard_normal((40, 2))
    fits = fit({"a": a, "b": 3 * c - 1, "c": c, "d": np.full(40, 0.1)}, y)
    assert fits["a"].dropped_controls == ["d"]
    np.testing.assert_allclose(fits["a"].beta, least_squares([c, a], y)[0])
    assert fits["b"].beta is None
    assert "collinear" in fits["b"].problem
    assert "needs 5 words, and has 4" in fit(dict.fromkeys("abcd", a[:4]), y[:4])["a"].problem


def test_default_terms():
    words = ["sentence", "position", "log_freq", "log_freq_prev", "log_freq_next", "rating"]
    terms = design_terms(RegressionSettings(), [["x_surprisal", "x_unk"], ["y_surprisal"]], words)
    assert terms == [
        Term("x_surprisal", "x_surprisal", [*words[:5], "x_unk"]),
        Term("y_surprisal", "y_surprisal", words[:5]),
    ]
    assert [term.name for term in design_terms(RegressionSettings(), [], words)] == ["rating"]
    with pytest.raises(InputError, match="Did you mean 'rating'"):
        design_terms(RegressionSettings(targets="ratng"), [], words)
