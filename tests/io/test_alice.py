"""The releases' real layouts and timings. The signal files here are stand-ins."""

import shutil

import numpy as np
import pytest
from scipy.io import loadmat, savemat

from parsewave.eeg.channels import directions_of
from parsewave.io.montage import ALICE_MONTAGE, montage_positions
from parsewave.io.recording_files import open_recording
from parsewave.io.studies.alice import read_alice_study
from parsewave.io.word_table import read_words
from tests.support import ALICE_TABLE, read_csv


@pytest.fixture(scope="module")
def release(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("alice")
    shutil.copytree(data / "alice/deepblue/proc", folder / "proc", copy_function=shutil.copyfile)
    for path in (ALICE_TABLE, *(data / "alice/published-metrics").glob("alice180*")):
        shutil.copyfile(path, folder / path.name)
    raw = {
        "trial": np.ones((2, 50)),
        "fsample": 500,
        "hdr": {"label": np.array(["1", "VEOG"], object)},
    }
    for proc in (folder / "proc").iterdir():
        savemat(folder / proc.name, {"raw": raw})
    return folder


def onsets_of(study):
    return {p.name: np.array(p.runs[0].onsets) for p in study.participants}


def test_the_listeners_who_lack_the_first_marker_are_moved_back(release):
    study = read_alice_study(release, None, as_published=False)
    onsets, table = onsets_of(study), read_csv(ALICE_TABLE)
    late = sorted(name for name, times in onsets.items() if np.isnan(times[0]))
    assert late == "S02 S24 S26 S27 S30 S32 S34 S35 S36".split()
    lengths = [60.845, 63.259, 69.989, 66.273, 63.778, 62.897, 57.311, 57.226, 61.270, 56.170]
    for name in ("S13", *late):
        starts = (onsets[name] - table.onset).groupby(table.Segment).median()
        np.testing.assert_allclose(np.diff(starts[1:]), lengths, atol=0.2)
    trl = loadmat(release / "proc/S13.mat", simplify_cells=True)["proc"]["trl"]
    assert np.abs(onsets["S13"] * 500 - (trl[:, 0] + 149)).max() <= 1
    assert open_recording(release / "S13.mat").raw.get_data().max() == pytest.approx(1e-6)


def test_bids_gives_the_same_timings(data, release, tmp_path):
    shutil.copytree(data / "alice/bids-metadata", tmp_path / "bids", copy_function=shutil.copyfile)
    for markers in (tmp_path / "bids").rglob("*.vmrk"):
        markers.parent.chmod(0o755)
        markers.with_suffix(".vhdr").touch()
    in_bids = onsets_of(read_alice_study(tmp_path / "bids", None, as_published=False))
    from_proc = onsets_of(read_alice_study(release, None, as_published=False))
    for number in (1, 13, 26):
        np.testing.assert_allclose(
            in_bids[f"sub-{number:03}"], from_proc[f"S{number:02}"], atol=0.00201
        )


def test_the_published_analysis_keeps_the_authors_choices(release):
    study = read_alice_study(release, None, as_published=True)
    run, words = study.participant("S26").runs[0], study.stories["alice"].words
    assert run.onsets[0] == (26848 + 149) / 500
    assert (run.ica.n_removed, len(run.bads)) == (3, 10)
    assert np.linalg.matrix_rank(run.ica.matrix) == 52 - 3
    assert 1482 <= len(words) - len(run.rejected) <= 2080
    assert words[0].values["published_rnng_k200_surprisal"] == 3.253403
    assert words[-1].values["Order"] == 2150
    assert sum(word.values["published_missing"] for word in words) == 18


def test_sentences_without_the_text_are_those_with_it(data, release):
    built_in = read_alice_study(release, None, as_published=False).stories["alice"].words
    from_text = read_words(ALICE_TABLE, "en", data / "alice/chapter1.txt")
    assert [word.starts_sentence for word in built_in] == [
        word.starts_sentence for word in from_text
    ]


def test_the_built_in_montage_is_the_releases(data):
    names = [str(number) for number in range(1, 62)]
    ours, theirs = (
        montage_positions(name, names)
        for name in (ALICE_MONTAGE, str(data / "alice/deepblue/easycapM10-acti61_elec.sfp"))
    )
    assert ((directions_of(ours) * directions_of(theirs)).sum(axis=1) > np.cos(np.radians(3))).all()
