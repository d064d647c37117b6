"""Killed nodes, lost streams, a dead program and a full disk."""

import shutil
import subprocess
import sys

import mne
import numpy as np
import psutil
import pytest
import zmq
from mne_lsl import lsl

from tests.cli.records import error_against_mne, read_evokeds
from tests.live import lab
from tests.live.kills import differences, kill_at_random, undisturbed_twin
from tests.support import ROOT, parsewave, sets, wait_until

FLOAT32_STEP = 2e-7


def test_killed_nodes_change_nothing_and_junk_on_the_bus_is_counted(tmp_path):
    lab.story_table(tmp_path / "words.csv", 100, squeeze=3)
    source = ["--words", tmp_path / "words.csv", "--start", 1, *lab.QUICK]
    with lab.Amplifier() as amp, lab.live(tmp_path / "a", amp.name, *source) as session:
        session.until(lambda: len(session.messages("metrics")) > 10)
        # The launcher of the session that this test started, on loopback.
        (control,) = (
            c.laddr
            for c in psutil.Process(session.process.pid).net_connections("tcp4")
            if c.status == "LISTEN"
        )
        assert control.ip == "127.0.0.1"
        with zmq.Context() as context, context.socket(zmq.DEALER) as junk:
            junk.connect(f"tcp://{control.ip}:{control.port}")
            for payload in (b"\xc1", b"\x92\xa7command\xa4stop", bytes(20 * 2**20)):
                junk.send(payload)
        hit = kill_at_random(session, 7, 0.8)
        record = session.end()
    assert set(record.session["restarts"]) >= {"clock", "words", "parser", "regression"} <= set(hit)
    assert record.session["refused_messages"] == 3
    assert record.session["timing"]["gaps"] == []
    assert set(record.words.status) == {"used"}
    words_differ, _, largest = differences(
        record.out, undisturbed_twin(record.out, tmp_path / "b").out
    )
    assert not words_differ
    assert largest < FLOAT32_STEP


def test_losing_intake_the_stream_or_everything_leaves_only_a_marked_gap(tmp_path):
    table, out = lab.story_table(tmp_path / "words.csv", 380), tmp_path / "a"
    source = ["--words", tmp_path / "words.csv", "--start", 0, *sets("parser.models=lstm")]

    def has_more(session, seconds):
        count = lambda: sum(len(chunk.stamps) for chunk in session.messages("eeg"))  # noqa: E731
        wanted = count() + seconds * amp.sfreq
        session.until(lambda: count() > wanted)

    with lab.Amplifier() as amp:
        with lab.live(out, amp.name, *source) as session:
            session.until_printed("Ready")
            assert "is still running" in parsewave("resume", out, status=1).stderr
            cuts = [amp.n_sent]
            session.kill("intake")
            session.until_printed("Intake was restarted")
            has_more(session, 3)
            cuts.append(amp.n_sent)
            amp.outlet = None
            session.until_printed("is lost")
            amp.switch_on()
            session.until_printed("is back")
            has_more(session, 3)
            children = psutil.Process(session.process.pid).children()
            cuts.append(amp.n_sent)
            for process in [session.process, *children]:
                process.kill()
        with lab.Running(out, "resume", out) as session:
            session.until_printed("Going on")
            has_more(session, 6)
            session.process.terminate()
            record = session.end(130)

    counter, gaps = record.raw.get_data("counter")[0], record.annotations("BAD_ACQ_SKIP")
    is_kept = counter > 0
    assert np.ptp(counter[is_kept] - np.flatnonzero(is_kept)) == 0  # every sample is in its place
    first = counter[0] - 1
    lost = np.array(cuts) - first - amp.sfreq * np.array([onset for onset, _ in gaps])
    assert (lost < amp.sfreq).all()
    assert sum(duration for _, duration in gaps) * amp.sfreq == pytest.approx(
        (~is_kept).sum(), abs=0.1
    )
    words = record.words
    used = words[words.status == "used"]
    assert np.abs(used["sample"] - amp.sfreq * table.onset[used.index]).max() <= 0.5 + 1e-6
    assert used.onset.max() > gaps[-1][0]
    assert (words.status == "gap").sum() >= 3


@pytest.fixture
def small_disk(tmp_path):
    """A real file system of 12 MB."""
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=12m", "small", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("Mounting a small file system needs root on Linux.")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_stops_the_session_and_resume_completes_it(small_disk, tmp_path):
    data = 1e-5 * np.random.default_rng(0).standard_normal((16, 70_000))
    raw = mne.io.RawArray(data, mne.create_info(16, 500.0, "eeg"), verbose="error")
    raw.save(tmp_path / "a_raw.fif", fmt="double", verbose="error")
    lab.story_table(tmp_path / "words.csv", 380)
    run = ["replay", tmp_path / "a_raw.fif", "--words", tmp_path / "words.csv", "--speed", "max"]
    done = parsewave(*run, *lab.QUICK, "--out", small_disk / "a", status=1)
    assert "No space left on device" in done.stderr
    record = lab.Record(small_disk / "a")
    assert record.session["ended"] == "failed"
    assert (record.words.status == "used").sum() > 30
    kept = record.raw.get_data()
    assert 5000 < kept.shape[1] < 70_000
    assert (kept == data[:, : kept.shape[1]]).all()

    moved = lab.Record(shutil.move(record.out, tmp_path / "moved"))
    parsewave("resume", moved.out)
    assert (moved.raw.get_data() == data).all()
    assert moved.session["ended"] == "complete"
    assert error_against_mne(moved.out, raw) < 1e-5
    assert "is complete" in parsewave("resume", moved.out).stderr


def test_a_stored_record_of_format_1_is_rebuilt_after_a_power_cut(tmp_path):
    for name in ("stored", "rebuilt"):
        shutil.unpack_archive(ROOT / "tests/stored/record-format-1.zip", tmp_path / name)
    stored, rebuilt = lab.Record(tmp_path / "stored"), lab.Record(tmp_path / "rebuilt")
    for file in rebuilt.out.glob("*.*"):
        file.unlink()
    with (rebuilt.out / "journal/eeg.log").open("ab") as log:
        log.write(bytes(4096))
    analyze = ["analyze", tmp_path, *sets("cluster.n_permutations=4"), "--out", tmp_path / "b"]
    assert "rebuilt: Its record is unfinished" in parsewave(*analyze, status=1).stderr
    parsewave("resume", rebuilt.out)
    assert differences(stored.out, rebuilt.out) == (False, 0, 0.0)
    assert (rebuilt.raw.get_data() == stored.raw.get_data()).all()
    assert rebuilt.raw.annotations == stored.raw.annotations
    assert "4096 bytes" in rebuilt.session["notices"][0]["text"]

    parsewave(*analyze)
    again, first = (
        read_evokeds(f / "betas-ave.fif")["size"] for f in (tmp_path / "b/stored", stored.out)
    )
    np.testing.assert_allclose(again.data, first.data, rtol=1e-5)


SENDER = """
import sys
from mne_lsl import lsl
outlet = lsl.StreamOutlet(lsl.StreamInfo(sys.argv[1], "Markers", 1, 0.0, "string", sys.argv[1]))
for line in sys.stdin:
    word, moment = line.split()
    outlet.push_sample([word], float(moment) + 5000)
"""


def test_words_from_a_machine_whose_clock_is_5000_s_ahead(tmp_path):
    """A time namespace gives the sender a clock of its own."""
    ahead = ["unshare", "--time", "--monotonic", "5000", "--fork", "--kill-child"]
    if (
        not shutil.which("unshare")
        or subprocess.run([*ahead, "true"], capture_output=True).returncode
    ):
        pytest.skip("A time namespace needs root on Linux.")
    table, name = lab.story_table(tmp_path / "words.csv", 50, squeeze=6), lab.unique("words")
    program = [*ahead, sys.executable, "-c", SENDER, name]
    source = ["--word-stream", name, *lab.QUICK, *sets("streams.eeg_delay=0.052")]
    with (
        subprocess.Popen(program, stdin=subprocess.PIPE, text=True, bufsize=1) as sender,
        lab.Amplifier() as amp,
        lab.live(tmp_path / "a", amp.name, *source) as session,
    ):
        session.until_printed("Ready")
        moments = lsl.local_clock() + table.onset.to_numpy()
        for word, moment in zip(table.word, moments.tolist(), strict=True):
            lab.sleep_until(moment)
            sender.stdin.write(f"{word} {moment!r}\n")
        wait_until(lambda: amp.n_sent > amp.sample_at(moments[-1] + 1.5))
        session.process.terminate()
        record = session.end()
    assert record.words.word.tolist() == table.word.tolist()
    assert (
        np.abs(record.sent_samples(record.words["sample"]) - amp.sample_at(moments + 0.052)).max()
        <= 1
    )
    assert (record.words.log_freq_next[:-1] == record.words.log_freq[1:].to_numpy()).all()
    assert error_against_mne(record.out, record.raw) < 1e-5
