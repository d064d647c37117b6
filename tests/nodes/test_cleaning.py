import mne
import numpy as np
import pytest
from scipy.signal import find_peaks

from parsewave.eeg import simulation
from parsewave.eeg.settings import EegSettings
from parsewave.io.montage import info_of, layout_of
from parsewave.io.recording import Recording
from parsewave.io.studies.stories import read_lab_ica
from parsewave.nodes.cleaning import find_cleaning
from parsewave.pipelines.config import load_config
from parsewave.pipelines.planning import plan_replay
from parsewave.resources import shipped


def clean(raw, lab_ica=None, **settings):
    settings = EegSettings(**settings)
    layout = layout_of(raw.info, settings)
    return layout, find_cleaning(Recording(raw, "test"), layout, settings, lab_ica)


def blinks_and_response_left(path, frontal):
    """The shares that survive the ICA: of the mean blink, and of a planted frontal response."""
    raw = mne.io.read_raw(path, preload=True, verbose="error")
    layout, sfreq = layout_of(raw.info, EegSettings()), raw.info["sfreq"]
    front, scalp = raw.ch_names.index(frontal), np.isfinite(layout.positions[:, 0])
    with mne.use_log_level("error"):
        # Smaller peaks are often background, which the ICA must not remove.
        band = raw.copy().pick(frontal).filter(1, 10).get_data()[0]
        blinks, _ = find_peaks(band, height=150e-6, distance=sfreq / 2)
    onsets = np.cumsum(np.random.default_rng(0).uniform(0.3, 0.9, 180) * sfreq).astype(int)
    planted = np.zeros((scalp.sum(), raw.n_times))
    simulation.plant(
        planted,
        layout.positions[scalp],
        sfreq,
        simulation.EARLY_FRONTAL,
        onsets,
        np.full(180, 5e-6),
    )
    raw[np.flatnonzero(scalp), :] = raw.get_data()[scalp] + planted
    matrix = clean(raw, ocular="ica")[1].matrices["ica"]
    blink = raw.filter(1, 30, verbose="error").get_data()[:, blinks].mean(axis=1)
    response = planted[:, onsets[0] + round(0.25 * sfreq)]
    kept = matrix[np.ix_(scalp, scalp)] @ response
    return (
        len(blinks),
        abs((matrix @ blink)[front] / blink[front]),
        kept @ response / (response @ response),
    )


@pytest.mark.parametrize(
    ("file", "frontal"),
    [
        ("eegmmidb/S001R03.edf", "Fpz."),
        ("eegmmidb/S001R07.edf", "Fpz."),
        ("eegmmidb/S001R08.edf", "Fpz."),
        ("eeglab/eeglab_data.set", "FPz"),
    ],
)
def test_ica_removes_real_blinks_and_keeps_a_planted_response(data, file, frontal):
    n_blinks, blink, response = blinks_and_response_left(data / "eeg" / file, frontal)
    assert n_blinks >= 8
    assert blink < 0.2
    assert response > 0.8


@pytest.fixture
def quiet():
    layout = layout_of(mne.create_info(simulation.CAP_61, 100.0, "eeg"), EegSettings())
    noise = simulation.background(layout.positions, 6000, 100.0, np.random.default_rng(0))
    return mne.io.RawArray(noise, info_of(layout), verbose="error")


def test_nothing_is_removed_from_eeg_without_blinks_or_bad_channels(quiet):
    _, cleaning = clean(quiet, ocular="ica", find_bads=True)
    assert (cleaning.n_components, cleaning.bads) == (0, {})


def test_bad_channels_are_found_and_interpolated_as_mne_does(quiet):
    noise = np.random.default_rng(1).standard_normal(6000)
    for name, values in {
        "C3": 0 * noise,
        "P4": 2e-4 * noise,
        "Fz": 1e-5 * noise[::-1],
        "O1": np.nan * noise,
    }.items():
        quiet[quiet.ch_names.index(name), :] = values
    _, cleaning = clean(quiet, find_bads=True, interpolate=True, bads="T7")
    assert cleaning.bads == {
        "T7": "marked",
        "C3": "flat",
        "P4": "noisy",
        "Fz": "unlike every other",
        "O1": "not finite",
    }
    ours = cleaning.matrices["interpolation"] @ np.nan_to_num(quiet.get_data())
    quiet.info["bads"] = list(cleaning.bads)
    np.testing.assert_allclose(ours, quiet.interpolate_bads(verbose="error").get_data(), atol=1e-9)


def test_a_labs_own_ica_is_applied_as_mne_applies_it(quiet, tmp_path):
    with mne.use_log_level("error"):
        ica = mne.preprocessing.ICA(5, method="picard", max_iter=5).fit(quiet)
        ica.exclude = [1, 3]
        ica.save(tmp_path / "p1-ica.fif")
        expected = ica.apply(quiet.copy()).set_eeg_reference("average").get_data()
    lab_ica = read_lab_ica(tmp_path / "p1_raw.fif")
    first, second, _ = clean(quiet, lab_ica, ocular="ica", reference="average")[1].matrices.values()
    difference = second @ first @ quiet.get_data() - expected
    assert np.ptp(difference, axis=1).max() < 1e-11  # MNE puts each channel's mean back


def test_a_calibration_recording_gives_the_ica_whatever_its_channels_order(data, tmp_path):
    earlier, later = (data / f"eeg/eegmmidb/S001R0{number}.edf" for number in (3, 4))
    raw = mne.io.read_raw(earlier, preload=True, verbose="error")
    raw.reorder_channels(raw.ch_names[::-1]).save(
        tmp_path / "c_raw.fif", fmt="double", verbose="error"
    )
    options = {"run.words": shipped("replay_data") / "story_words.csv", "eeg.ocular": "ica"}
    own = plan_replay(earlier, load_config(None, ["parser.models=[]"], options))
    options["calibration.recording"] = tmp_path / "c_raw.fif"
    borrowed = plan_replay(later, load_config(None, ["parser.models=[]"], options))
    assert borrowed.cleaning.n_components >= 1
    np.testing.assert_allclose(borrowed.preparation.spatial, own.preparation.spatial, atol=1e-6)
