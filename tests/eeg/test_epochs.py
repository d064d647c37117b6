import mne
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parsewave.eeg.clock import GapPadder
from parsewave.eeg.epochs import Epocher
from parsewave.eeg.filtering import ZeroPhaseFilter, design_filter
from parsewave.eeg.preparation import Preparation
from parsewave.eeg.rejection import AmplitudeRule
from parsewave.eeg.settings import EegSettings, EpochSettings
from tests.support import read_csv

SFREQ = 100.0
CHUNKS = st.sampled_from([1, 7, 250, 10**6])


def noise(n_samples, n_channels=3):
    return 1e-3 + 1e-5 * np.random.default_rng(0).standard_normal((n_samples, n_channels))


def epochs_of(data, stamps, times, chunk=100, sfreq=SFREQ, bad=(), edges=()):
    n, taps = data.shape[1], design_filter(sfreq, 0.5, 40)
    setup = Preparation(
        sfreq, np.arange(n), np.eye(n), taps, np.reshape(bad, (-1, 2)), np.array(edges)
    )
    epocher, sent, epochs = Epocher(setup, EegSettings(), EpochSettings()), 0, []
    for time in times:
        while (epoch := epocher.take(time)) is None:
            if sent < len(data):
                epocher.push(data[sent : sent + chunk], stamps[sent : sent + chunk])
            else:
                epocher.close()
            sent += chunk
        epochs.append(epoch)
    return epochs


def mne_epochs(data, samples):
    raw = mne.io.RawArray(data.T.copy(), mne.create_info(3, SFREQ, "eeg"), verbose="error")
    events = [[sample, 0, 1] for sample in samples]
    raw.filter(0.5, 40, verbose="error")
    return mne.Epochs(raw, events, 1, -0.3, 1, (-0.1, 0), verbose="error").get_data(verbose="error")


@given(st.integers(2, 1500), st.data())
def test_any_part_of_any_stretch_is_filtered_as_mne_does(length, draw):
    start = draw.draw(st.integers(0, length - 1))
    stop = draw.draw(st.integers(start + 1, length))
    stretch = noise(length).T
    ours = ZeroPhaseFilter(design_filter(SFREQ, 0.5, 40)).apply(stretch, start, stop)
    expected = mne.filter.filter_data(stretch, SFREQ, 0.5, 40, verbose="error")
    np.testing.assert_allclose(ours, expected[:, start:stop], atol=1e-15)


@given(CHUNKS)
def test_epochs_equal_mnes_for_any_chunking(chunk):
    data, samples = noise(12_000), [30, 31, 400, 433, 7000, 11_700, 11_899]
    epochs = epochs_of(
        data, 50 + np.arange(12_000) / SFREQ, 50.003 + np.array(samples) / SFREQ, chunk
    )
    assert [epoch.sample for epoch in epochs] == samples
    np.testing.assert_allclose([e.data for e in epochs], mne_epochs(data, samples), atol=1e-15)


@given(CHUNKS)
def test_every_fault_gives_its_reason_and_splits_the_filter(chunk):
    data, stamps = noise(9000), np.arange(9000) / SFREQ
    data[3000, 1] = np.nan
    data[5000:5050] = 1e-3
    data[6000:6010, 2] += 2e-3
    kept = np.r_[0:1000, 1020:9000]
    expected = {
        -5: "outside_recording",
        0.1: "outside_recording",
        8.99: "used",
        9.0: "gap",
        10.1: "gap",
        10.5: "used",
        29.5: "not_finite",
        30.31: "used",
        40.2: "annotated_bad",
        50: "flat",
        60: "amplitude",
        70: "gap",
        70.8: "used",
        89.5: "outside_recording",
        200: "outside_recording",
    }
    epochs = epochs_of(data[kept], stamps[kept], expected, chunk, bad=[40, 40.1], edges=[70.5])
    assert dict(zip(expected, (epoch.status for epoch in epochs), strict=True)) == expected
    used = [epoch for epoch in epochs if epoch.status == "used"]
    assert [epoch.sample for epoch in used] == [899, 1050, 3031, 7080]
    for epoch, (low, high) in zip(
        used, [(0, 1000), (1020, 3000), (3001, 7050), (7050, 9000)], strict=True
    ):
        expected_data = mne_epochs(data[low:high], [epoch.sample - low])[0]
        np.testing.assert_allclose(epoch.data, expected_data, atol=1e-15)


def test_words_land_on_their_sample_with_a_wrong_rate_jitter_and_a_gap():
    rng, true_times = np.random.default_rng(1), np.arange(60_000) / 500.6
    stamps = true_times + np.repeat(rng.uniform(-0.008, 0.008, 5000), 12)
    kept = np.r_[0:30_000, 30_100:60_000]
    wanted = np.r_[5000:29_000:997, 33_000:55_000:997]
    found = [
        [
            e.sample
            for e in epochs_of(noise(len(kept)), stamps[kept], true_times[wanted], chunk, 500.0)
        ]
        for chunk in (10, 9999)
    ]
    assert found[0] == found[1]
    padded = np.concatenate([GapPadder(500.0).step(noise(len(kept)), stamps[kept])[1]])
    n_padded = np.isnan(padded).sum()
    assert n_padded == pytest.approx(100, abs=5)
    # What counts is that the sample holds the EEG of that moment.
    assert np.abs(np.where(wanted > 30_000, wanted - 100 + n_padded, wanted) - found[0]).max() <= 1


def test_real_jitter_is_no_gap_but_one_lost_sample_of_a_steady_stream_is(data):
    stamps = read_csv(next((data / "formats/muse-lsl-csv").glob("*.csv"))).timestamps.to_numpy()
    assert not np.isnan(GapPadder(256.0).step(noise(len(stamps)), stamps)[1]).any()
    steady = np.delete(np.arange(1000) / 256, 400)
    assert np.flatnonzero(np.isnan(GapPadder(256.0).step(noise(999), steady)[1])).tolist() == [400]


def test_the_automatic_limit_follows_the_listener():
    def rejected(usual, then):
        rule = AmplitudeRule("auto", 2)
        for _ in range(20):
            assert rule.step(np.array([[0, usual], [0, usual]])) is None
        return rule.step(np.array([[0, usual], [0, then]]))

    assert rejected(40e-6, 140e-6) is None
    assert rejected(40e-6, 200e-6) == 1
    assert rejected(220e-6, 400e-6) is None
    assert rejected(300e-6, 650e-6) == 1
    assert AmplitudeRule(100e-6, 1).step(np.array([[0, 101e-6]])) == 0
