"""Every real file gives a recording or says what it lacks; damaged ones never give a traceback."""

import contextlib
import subprocess
import sys

import mne
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parsewave import InputError
from parsewave.eeg.settings import EegSettings
from parsewave.io.journal import DamagedJournal
from parsewave.io.montage import layout_of
from parsewave.io.recording_files import open_recording
from parsewave.nodes.bus import append_to_topic, read_topic
from parsewave.pipelines.config import load_config
from parsewave.pipelines.planning import plan_replay
from tests.io.xdf_writer import write_xdf
from tests.support import command, sets

SUFFIXES = {".vhdr", ".eeg", ".vmrk", ".edf", ".bdf", ".set", ".fdt", ".fif", ".xdf", ".csv"}
LACKS = {
    "minimal.xdf": "below half the sampling rate of 10 Hz",
    "empty_streams.xdf": "no streams of type EEG",
    "-ave.fif": "lacks the continuous EEG",
}


def test_every_real_recording_can_be_planned_or_says_what_it_lacks(data, tmp_path):
    (tmp_path / "w.csv").write_text("word,onset,size\ncat,0.1,1\n")
    config = load_config(None, [f"run.words={(tmp_path / 'w.csv').as_posix()}", "parser.models=[]"])
    paths = [
        p
        for folder in ("formats", "eeg")
        for p in (data / folder).rglob("*")
        if p.suffix in SUFFIXES
    ]
    assert len(paths) > 50
    for path in paths:
        if lack := next((text for end, text in LACKS.items() if path.name.endswith(end)), None):
            with pytest.raises(InputError, match=lack):
                plan_replay(path, config)
        else:
            assert plan_replay(path, config).fitted.ch_names, path


@given(
    st.sampled_from([str.upper, str.lower, str.title]),
    st.sampled_from(["{}", "{}..", " {} ", "EEG {}", "EEG {}-REF"]),
)
def test_channel_names_find_their_montage_in_any_case_and_padding(case, pattern):
    names = ["Fp1", "AFz", "FCz", "Cz", "T3", "POz"]
    plain, written = (
        layout_of(mne.create_info(own, 100.0, "eeg"), EegSettings()).positions
        for own in (names, [case(pattern.format(name)) for name in names])
    )
    assert np.isfinite(plain).all()
    assert (plain == written).all()


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder, eeg = (
        tmp_path_factory.mktemp("samples"),
        np.random.default_rng(0).normal(0, 10, (20, 2)),
    )
    stamps = 5 + np.arange(20) / 100
    streams = [
        {
            "name": "a",
            "type": "EEG",
            "rate": 100,
            "samples": eeg,
            "stamps": stamps,
            "offsets": [(5, 1), (9, 1)],
        },
        {"name": "b", "type": "Markers", "rate": 0, "samples": ["go"], "stamps": [6.1]},
    ]
    write_xdf(folder / "a.xdf", streams)
    rows = "".join(f"{t:.2f},{a:.1f},{b:.1f},0\n" for t, (a, b) in zip(stamps, eeg, strict=True))
    (folder / "a.csv").write_text("timestamps,TP9,AF7,Marker0\n" + rows)
    append_to_topic(folder, "a", *range(50))
    return folder


@pytest.mark.parametrize("name", ["a.xdf", "a.csv", "a.log"])
@given(
    st.lists(
        st.tuples(st.integers(0, 2000), st.integers(0, 3), st.binary(max_size=3)),
        min_size=1,
        max_size=3,
    )
)
def test_a_damaged_file_is_read_or_refused(samples, name, damage):
    content, path = bytearray((samples / name).read_bytes()), samples / f"damaged{name[1:]}"
    for place, length, replacement in damage:
        content[place % len(content) : place % len(content) + length] = replacement
    path.write_bytes(content)
    with contextlib.suppress(InputError, DamagedJournal):
        if name == "a.log":
            kept = list(read_topic(samples, "damaged"))
            assert kept == list(range(len(kept)))
        else:
            recording = open_recording(path)
            assert all(np.isfinite(times).all() for _, times in recording.blocks(1))


@pytest.mark.skipif(sys.platform != "linux", reason="It caps memory by ulimit.")
@pytest.mark.parametrize(
    ("n_channels", "sfreq", "message"),
    [
        (1025, 100, "limits are 1024 channels"),
        (2, 48_000, "and 20000 Hz"),
        (1000, 20_000, "10,000,000 values"),
    ],
)
def test_past_the_limits_comes_a_quick_refusal(tmp_path, n_channels, sfreq, message):
    raw = mne.io.RawArray(
        np.zeros((n_channels, 100)), mne.create_info(n_channels, sfreq, "eeg"), verbose="error"
    )
    raw.save(tmp_path / "a_raw.fif", verbose="error")
    (tmp_path / "w.csv").write_text("word,onset,size\ncat,0,1\n")
    run = command(
        "replay", "a_raw.fif", "--words", "w.csv", *sets("parser.models=[]"), "--out", "out"
    )
    capped = ["sh", "-c", 'ulimit -v 2000000 -t 15; exec "$@"', "sh", *run]
    done = subprocess.run(capped, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert message in done.stderr
