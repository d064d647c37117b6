"""Bad input, Ctrl-C and dying processes: a clear message, nothing lost, nothing left running."""

import json
import os
import signal
import subprocess
import sys

import mne
import numpy as np
import psutil
import pytest

from parsewave.nodes.bus import read_topic
from parsewave.resources import shipped
from tests.support import ALICE_AUDIO, command, parsewave, read_csv, wait_until

posix_only = pytest.mark.skipif(os.name != "posix", reason="It sends a signal to a process group.")


@pytest.fixture
def inputs(tmp_path):
    noise = 1e-5 * np.random.default_rng(0).standard_normal((2, 20_000))
    raw = mne.io.RawArray(noise, mne.create_info(["a", "b"], 100.0, "eeg"), verbose="error")
    raw.save(tmp_path / "a_raw.fif", verbose="error")
    return [tmp_path / "a_raw.fif", "--words", shipped("replay_data") / "story_words.csv"]


@pytest.fixture
def session(inputs, tmp_path):
    """A replay that is well under way."""
    out = tmp_path / "out"
    arguments = command("replay", *inputs, "--speed", 5, "--set", "parser.k=10", "--out", out)
    with subprocess.Popen(
        arguments, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        wait_until(lambda: len(list(read_topic(out / "journal", "results"))) > 40)
        children = psutil.Process(run.pid).children()
        yield run, children, out
        run.kill()


def assert_gone(processes):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    wait_until(lambda: not any(map(alive, processes)), 20)


def assert_nothing_lost(out, ended):
    words = read_csv(out / "words.csv")
    assert len(words) == len(read_csv(shipped("replay_data") / "story_words.csv"))
    assert (words.status == "used").sum() >= 40
    assert words.status.iloc[-1] == "session_ended"
    arrived = sum(len(chunk.stamps) for chunk in read_topic(out / "journal", "eeg"))
    assert mne.io.read_raw(out / "eeg_raw.fif", verbose="error").n_times == arrived
    assert json.loads((out / "session.json").read_text())["ended"] == ended
    assert (out / "report.html").exists()


@posix_only
def test_ctrl_c_drains_the_graph_and_writes_the_record(session):
    run, children, out = session
    os.killpg(run.pid, signal.SIGINT)
    assert "Traceback" not in run.stderr.read()
    assert run.wait() == 130
    assert_nothing_lost(out, "interrupted")
    assert (out / "betas-ave.fif").exists()
    assert_gone(children)


def test_a_node_that_keeps_dying_is_given_up_and_named(session):
    run, _, out = session
    seen, nodes = set(), out / "journal/nodes.json"
    while len(seen) < 10:
        seen.add(pid := wait_until(lambda: {json.loads(nodes.read_text())["parser"]} - seen).pop())
        psutil.Process(pid).kill()
    message = run.stderr.read()
    assert "The parser node failed: its process died 10 times in a row" in message
    assert "Traceback" not in message
    assert run.wait() == 1
    assert_nothing_lost(out, "failed")


def test_a_replay_whose_intake_is_killed_loses_nothing(session, inputs):
    run, _, out = session
    psutil.Process(json.loads((out / "journal/nodes.json").read_text())["intake"]).kill()
    wait_until(lambda: len(list(read_topic(out / "journal", "results"))) > 80)
    run.terminate()
    assert run.wait() == 130
    parsewave("resume", out, "--set", "replay.speed=max")
    kept, sent = (
        mne.io.read_raw(path, verbose="error") for path in (out / "eeg_raw.fif", inputs[0])
    )
    assert np.array_equal(kept.get_data(), sent.get_data())
    assert set(read_csv(out / "words.csv").status) == {"used"}


def test_nodes_do_not_outlive_the_launcher_and_the_bus_is_on_loopback(session):
    run, children, _ = session
    listening = [c.laddr for c in psutil.Process(run.pid).net_connections() if c.status == "LISTEN"]
    assert [address.ip for address in listening] == ["127.0.0.1"]
    run.kill()
    assert_gone(children)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (["--words", "missing.csv"], "missing.csv does not exist"),
        (["--set", "eeg.lfreq=1"], "Did you mean 'eeg.l_freq'"),
        (["--start", "900"], "Every word falls outside the recording"),
        (["--start", "go"], "has no marker 'go'"),
        (["--set", "eeg.h_freq=60"], "below half the sampling rate"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(inputs, tmp_path, extra, message):
    assert (
        message in parsewave("replay", *inputs, *extra, "--out", tmp_path / "out", status=1).stderr
    )
    assert not (tmp_path / "out").exists()


def test_a_wrong_transcript_is_refused_before_the_session(data, inputs, tmp_path):
    (tmp_path / "wrong.txt").write_text("The clock in the harbour tower stopped on a wet Tuesday.")
    sound = ["--audio", ALICE_AUDIO, "--text", tmp_path / "wrong.txt"]
    done = parsewave("replay", inputs[0], *sound, "--out", tmp_path / "out", status=1)
    assert "transcript does not match" in done.stderr
    assert not (tmp_path / "out").exists()


def test_nothing_is_written_over(inputs, tmp_path):
    (tmp_path / "kept.csv").write_text("precious")
    assert "already exists" in parsewave("replay", *inputs, "--out", tmp_path, status=1).stderr
    assert (
        "already exists"
        in parsewave("metrics", "a cat", "--out", tmp_path / "kept.csv", status=1).stderr
    )
    assert (tmp_path / "kept.csv").read_text() == "precious"


def test_help_imports_nothing_heavy():
    code = "import sys, parsewave.cli.app; print({'numpy', 'pydantic', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
