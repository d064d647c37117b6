import mne
import numpy as np

from parsewave.stats.overlap import OverlapModel

LAGS = np.arange(-15, 51)


def test_it_equals_mnes_continuous_regression_with_masked_samples():
    rng = np.random.default_rng(0)
    onsets = np.cumsum(rng.integers(5, 30, 330)) - 4
    target, eeg = (
        rng.standard_normal(len(onsets)),
        1e-6 * rng.standard_normal((onsets[-1] // 50 * 50 + 50, 2)),
    )
    eeg[[1020, 3333], 0] = 1e-3
    raw = mne.io.RawArray(eeg.T.copy(), mne.create_info(2, 50.0, "eeg"), verbose="error")
    events = np.column_stack([onsets, 0 * onsets, np.ones_like(onsets)])
    with mne.use_log_level("error"):
        expected = mne.stats.linear_regression_raw(
            raw, events, {"word": 1}, -0.3, 1.0, {"target": target}, reject={"eeg": 1e-4}
        )
    design = np.zeros((len(eeg), 2))
    design[onsets] = np.column_stack([target, np.ones(len(onsets))])
    eeg[1000:1050] = eeg[3300:3350] = np.nan  # the seconds that MNE rejects
    for column, name in enumerate(("target", "word")):
        (ours,) = OverlapModel([design[:, [1 - column]]], [eeg], LAGS).response(
            [design[:, [column]]]
        )
        np.testing.assert_allclose(ours.T, expected[name].data, atol=1e-13)


def test_a_word_response_and_an_envelope_response_are_told_apart():
    rng = np.random.default_rng(1)
    design = np.zeros((6000, 4))
    onsets = np.cumsum(rng.integers(5, 30, 300))
    design[onsets, 0] = design[onsets, 3] = 1  # a repeated column, and an empty one
    design[:, 1] = rng.random(6000) + np.convolve(design[:, 0], np.ones(5))[:6000]
    kernels = rng.standard_normal((2, len(LAGS)))
    eeg = sum(np.convolve(design[:, n], kernels[n])[15:6015] for n in range(2))[:, np.newaxis]
    model = OverlapModel([design[:, [0, 2, 3]]] * 2, [eeg] * 2, LAGS)
    envelope, empty = model.response([design[:, 1:3]] * 2)[:, :, 0]
    np.testing.assert_allclose(envelope, kernels[1], atol=1e-5)
    assert not empty.any()
