import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parsewave.stats.monitor import Evidence
from tests.stats.null_sessions import watch


@pytest.mark.parametrize("autocorrelation", [0.3, 0.9])
def test_watching_every_word_keeps_its_promise_and_its_power(data, autocorrelation):
    highest, _, peeked = watch(0, 1000, 0, autocorrelation)
    assert (highest >= 20).sum() <= 65
    assert (peeked > 1.96).sum() > 100  # what an ordinary p-value would do
    highest, final_z, _ = watch(1, 300, 5, autocorrelation)
    assert final_z.mean() == pytest.approx(5, abs=0.2)
    assert (highest >= 20).mean() >= 0.8


@given(st.integers(0, 99), st.floats(1e-9, 1e3))
def test_evidence_ignores_units_useless_controls_and_other_series(seed, unit):
    control, target, eeg = np.random.default_rng(seed).standard_normal((3, 60))
    eeg += target + control
    alone, together = Evidence(1, 1), Evidence(2, 2)
    for c, x, y in zip(control, target, eeg, strict=True):
        alone.step(np.array([[c]]), np.array([x]), np.array([y]))
        together.step(np.array([[0, 0], [c, c]]), np.array([x, np.nan]), np.array([unit * y, y]))
    assert together.n_words.tolist() == [60, 0]
    assert together.slopes[0] == pytest.approx(unit * alone.slopes[0])
    assert np.log(together.e_values) == pytest.approx([np.log(alone.e_values[0]), 0])
