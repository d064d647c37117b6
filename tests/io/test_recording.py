import numpy as np
import pytest

from parsewave import InputError
from parsewave.eeg.channels import choose_channels, region_weights
from parsewave.eeg.settings import EegSettings
from parsewave.io.markers import Cue, Marker, find_cue
from parsewave.io.montage import layout_of
from parsewave.io.recording_files import open_recording

MARKERS = [Marker("Stimulus/S  2", 11), Marker("go", 12), Marker("go", 14), Marker("7", 15)]


@pytest.mark.parametrize(
    ("start", "cue", "time"),
    [
        ("2", Cue(2.5), 12.5),
        ("7s", Cue(7.5), 17.5),
        ("-1.5", Cue(-1.0), 9.0),
        ("S2", Cue(0.5, "Stimulus/S  2"), 11.5),
        ("marker:2", Cue(0.5, "Stimulus/S  2"), 11.5),
        ("go#2", Cue(0.5, "go", 2), 14.5),
    ],
)
def test_what_a_start_means(start, cue, time):
    assert find_cue(start, 0.5, MARKERS, 10) == (cue, time)


def test_ambiguous_starts_are_refused():
    assert find_cue("stop", 0, MARKERS, 10) is None
    with pytest.raises(InputError, match=r"comes 2 times, first at 2\.000, 4\.000 s"):
        find_cue("go", 0, MARKERS, 10)
    with pytest.raises(InputError, match="Write 7s for seconds, or marker:7"):
        find_cue("7", 0, MARKERS, 10)


def test_padded_names_find_their_positions_and_regions(data):
    layout = layout_of(open_recording(data / "eeg/eegmmidb/S001R03.edf").raw.info, EegSettings())
    assert np.isfinite(layout.positions).all()
    names = {
        region: np.array(layout.ch_names)[w > 0] for region, w in region_weights(layout, {}).items()
    }
    assert (
        "Fpz." in names["frontal"],
        "Cz.." in names["central"],
        "Oz.." in names["posterior"],
    ) == (True,) * 3


def test_eye_channels_and_bad_ones_are_not_fitted(data):
    settings = EegSettings(bads="cz", reference="average")
    layout = layout_of(open_recording(data / "eeg/eeglab/eeglab_data.set").raw.info, settings)
    picks, reference = choose_channels(layout, settings)
    assert set(layout.ch_names) - {layout.ch_names[i] for i in picks} == {"EOG1", "EOG2", "Cz"}
    assert reference == picks


def test_trigger_channels_give_markers(data):
    markers = open_recording(data / "formats/edf-bdf/test_bdf_stim_channel.bdf").markers()
    assert [marker.name for marker in markers[:3]] == ["4", "2", "1"]


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "bad.edf").write_bytes(b"not EEG")
    with pytest.raises(InputError, match=r"bad\.edf cannot be read"):
        open_recording(tmp_path / "bad.edf")
