"""Runs the docs' commands as they are written, on small simulated files that have their names."""

import re
import shlex
import shutil
import threading
from contextlib import chdir, contextmanager
from glob import glob

import mne
import numpy as np
import pybv
import pytest
import soundfile
import soxr
import typer
from mne_lsl import lsl

from parsewave.cli.app import app
from tests.io.xdf_writer import write_xdf
from tests.live import lab
from tests.support import ROOT, sets, wait_until

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PROGRAM = typer.main.get_command(app)
# These need gigabytes, a corpus, a second machine, a sound card or minutes. Other tests run their
# like, so here only their options are checked.
ONLY_CHECKED = ("ALICE", "192.0.2.7", "demo", "--play", ".conll", "converted/")
SMALL = sets(
    *("simulation.participants=2", "simulation.sfreq=100", "cluster.n_permutations=4"),
    *("regression.controls=[]", "regression.targets=rnng_k200_surprisal", "replay.speed=max"),
    *("training.epochs=1", "training.width=16", "eeg.find_bads=false", "eeg.ocular=none"),
)
SFREQ, SECONDS, N_WORDS = 1000, 25, 22


def commands_of(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.S)
    lines = "\n".join(blocks).replace("\\\n", " ").splitlines()
    return [words[1:] for line in lines if (words := shlex.split(line, True))[:1] == ["parsewave"]]


def sound():
    return soundfile.read(lab.STORY / "story.ogg", frames=round(7.2 * 22050))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("files")):
        table, eeg = lab.story_table("words.csv", N_WORDS), lab.noise(100 * SECONDS)[:, :-1]
        soundfile.write("story.wav", *sound())
        (folder / "story.txt").write_text(" ".join(table.word) + ".")
        place = {"fname_base": "listener", "folder_out": ".", "events": np.array([[100, 1]])}
        pybv.write_brainvision(data=1e-6 * eeg.T, sfreq=100, ch_names=lab.CHANNELS, **place)
        mne.io.read_raw("listener.vhdr", verbose="error").export("listener.edf", verbose="error")
        signal = {"name": "amp", "type": "EEG", "rate": 100, "samples": eeg}
        said = {
            "name": "Words",
            "rate": 0,
            "samples": table.word.tolist(),
            "stamps": 2 + table.onset,
        }
        write_xdf(
            folder / "listener.xdf", [signal | {"stamps": 1 + np.arange(len(eeg)) / 100}, said]
        )
        (folder / "my_study").mkdir()
        rows = "".join(f"{name},../listener.vhdr,../words.csv,S1\n" for name in "ab")
        (folder / "my_study/participants.csv").write_text(
            f"participant,recording,words,start\n{rows}"
        )
        for name in ("TREEBANK", "HELD_OUT", "TEST"):
            (folder / name).write_text("(S (NP (DT The) (NN cat)) (VP (VBD sat)))\n" * 12)
        shutil.copytree(ROOT / "examples", "examples")
    return folder


@contextmanager
def brain_amp():
    """It has the sound wired into its AUX channel, and a program beside it that sends marker 1."""
    eeg, markers = lab.eeg_outlet("BrainAmp", SFREQ, last="AUX"), lab.marker_outlet("story-markers")
    samples, wired = lab.noise(SFREQ * SECONDS), soxr.resample(*sound(), SFREQ)
    samples[:, -1] = np.pad(wired, (2030, len(samples)))[: len(samples)]

    def send():
        wait_until(lambda: eeg.has_consumers)
        zero = lsl.local_clock()
        eeg.push_chunk(samples, zero + np.arange(len(samples)) / SFREQ)
        if markers.wait_for_consumers(3):
            markers.push_sample(["1"], zero + 2)

    (sender := threading.Thread(target=send)).start()
    yield
    sender.join()


def run(name, *arguments):
    arguments = [each for given in arguments for each in ("*" in given and glob(given)) or [given]]
    is_parsec = any("parsec" in each for each in arguments)
    if is_parsec and name == "analyze":
        arguments += [*SMALL, *sets("regression.targets=parsec_role_entropy")]
    elif any("--set" in option.opts for option in PROGRAM.commands[name].params):
        arguments += SMALL + sets("run.words=words.csv") * (name == "simulate")
        arguments += sets("streams.eeg=BrainAmp") * (name == "doctor")  # not other tests' streams
    assert not PROGRAM.main([name, *arguments], standalone_mode=False), arguments


@pytest.mark.xdist_group("docs")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands_of(page)], ids=lambda p: p.name
)
def test_the_commands_of_a_page_work_in_its_order(page, files, tmp_path):
    earlier = [each for other in PAGES[: PAGES.index(page)] for each in commands_of(other)]
    with chdir(shutil.copytree(files, tmp_path / "here")):
        for name, *arguments in commands_of(page):
            PROGRAM.commands[name].make_context(name, list(arguments))
            if [name, *arguments] in earlier or any(
                x in " ".join([name, *arguments]) for x in ONLY_CHECKED
            ):
                continue
            if name in ("doctor", "live"):
                with brain_amp():
                    run(name, *arguments)
            else:
                run(name, *arguments)
