"""A simulated lab: an amplifier and a stimulus program on real LSL streams, and a session."""

import json
import re
import secrets
import subprocess
import threading
import time
import urllib.request
from contextlib import suppress

import mne
import numpy as np
import psutil
from mne_lsl import lsl

from parsewave.nodes.bus import read_topic
from parsewave.resources import shipped
from tests.support import command, read_csv, sets, wait_until

STORY = shipped("replay_data")
CHANNELS = ["Fz", "Cz", "Pz", "Oz", "C3", "C4", "F3", "F4"]
QUICK = sets("parser.k=10", "regression.targets=rnng_k10_surprisal")


def unique(name):
    return f"{name}-{secrets.token_hex(4)}"


def story_table(path, n_words, squeeze=1.0):
    """The demo story's first words; `squeeze` times as fast."""
    table = read_csv(STORY / "story_words.csv")[["word", "onset"]][:n_words]
    table["onset"] /= squeeze
    table.to_csv(path, index=False)
    return table


def noise(n_samples, seed=0):
    """(samples, channels) µV, and last a channel that counts the samples."""
    eeg = 10 * np.random.default_rng(seed).standard_normal((n_samples, len(CHANNELS)))
    return np.column_stack([eeg, 1 + np.arange(n_samples)]).astype(np.float32)


def eeg_outlet(name, sfreq, unit="µV", source_id="", last="counter"):
    info = lsl.StreamInfo(name, "EEG", len(CHANNELS) + 1, sfreq, "float32", source_id or name)
    info.set_channel_names([*CHANNELS, last])
    channel = info.desc.child("channels").child("channel")
    for kind, own_unit in [("EEG", unit)] * len(CHANNELS) + [("counter", "")]:
        channel.append_child_value("type", kind)
        channel.append_child_value("unit", own_unit)
        channel = channel.next_sibling()
    return lsl.StreamOutlet(info)


def marker_outlet(name):
    return lsl.StreamOutlet(lsl.StreamInfo(name, "Markers", 1, 0.0, "string", name))


def post(url, **headers):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    direct.open(urllib.request.Request(url, b"", headers)).close()


class Amplifier:
    """Sends noise in real time, stamped by LSL's clock, until it is closed."""

    def __init__(self, sfreq=250.0, **options):
        self.name, self.sfreq, self._options = unique("amp"), sfreq, options
        self.outlet = eeg_outlet(self.name, sfreq, **options)
        self.data, self.began, self.n_sent = noise(round(300 * sfreq)), lsl.local_clock(), 0
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._send, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._thread.join()
        self.outlet = None

    def switch_on(self):
        self.outlet = eeg_outlet(self.name, self.sfreq, **self._options)

    def sample_at(self, time):
        return (np.asarray(time) - self.began) * self.sfreq

    def _send(self):
        while not self._closed.wait(0.02):
            due = np.arange(self.n_sent, int(self.sample_at(lsl.local_clock())))
            if len(due) > 1:
                if outlet := self.outlet:
                    outlet.push_chunk(self.data[due], self.began + due / self.sfreq)
                self.n_sent, outlet = due[-1] + 1, None


class Running:
    """A command that runs a session, with what it prints."""

    def __init__(self, out, *arguments, **options):
        self.out, self._log = out, out.with_name(f"{out.name}-{secrets.token_hex(2)}.txt")
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(command(*arguments), stderr=log, **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @property
    def printed(self):
        return self._log.read_text("utf-8")

    def until(self, condition):
        def holds():
            has_ended = self.process.poll() is not None
            result = condition()
            assert result or not has_ended, self.printed
            return result

        return wait_until(holds)

    def until_printed(self, text, times=1):
        self.until(lambda: self.printed.count(text) >= times)

    def dashboard_url(self):
        return self.until(lambda: re.search(r"Dashboard: (\S+)", self.printed))[1]

    def press(self, button):
        post(self.dashboard_url() + button)

    def messages(self, topic):
        return list(read_topic(self.out / "journal", topic))

    def pids(self):
        with suppress(OSError):
            return json.loads((self.out / "journal/nodes.json").read_text())
        return {}

    def kill(self, node):
        """False if it had gone already."""
        with suppress(psutil.NoSuchProcess, KeyError):
            victim = psutil.Process(self.pids()[node])
            if victim.status() != psutil.STATUS_ZOMBIE:
                victim.kill()
                return True
        return False

    def end(self, status=0):
        assert self.process.wait(240) == status, self.printed
        assert "Traceback" not in self.printed, self.printed
        return Record(self.out)


def live(out, eeg, *arguments, **options):
    return Running(out, "live", "--eeg", eeg, *arguments, "--out", out, **options)


class Record:
    """Opened without parsewave."""

    def __init__(self, out):
        self.out = out

    @property
    def words(self):
        return read_csv(self.out / "words.csv")

    @property
    def session(self):
        return json.loads((self.out / "session.json").read_text("utf-8"))

    @property
    def raw(self):
        return mne.io.read_raw(self.out / "eeg_raw.fif", preload=True, verbose="error")

    def sent_samples(self, samples):
        """Which of the amplifier's samples these of the record are."""
        return self.raw.get_data("counter")[0, np.asarray(samples, int)] - 1

    def annotations(self, name):
        notes = self.raw.annotations
        return [(note["onset"], note["duration"]) for note in notes if note["description"] == name]


def sleep_until(moment):
    """For a stimulus that is due then; never to wait for the product."""
    time.sleep(max(moment - lsl.local_clock(), 0))
