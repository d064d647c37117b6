"""One real LSL stream that pauses, is replaced, or changes."""

import threading

import numpy as np
import pytest

from parsewave.nodes.lsl import find_streams
from parsewave.nodes.messages import EegChunk
from parsewave.nodes.sources import inlet
from parsewave.nodes.sources.desk import Desk
from tests.live import lab
from tests.support import wait_until


@pytest.fixture
def taken(monkeypatch):
    monkeypatch.setattr(inlet, "_STALL_SECONDS", 0.2)
    name, delivered = lab.unique("amp"), []
    outlets, desk = [lab.eeg_outlet(name, 100.0)], Desk(delivered.append)
    source = inlet.Inlet("eeg", name, find_streams({"eeg": name}, 20)["eeg"])
    assert not outlets[0].has_consumers  # describing a stream does not start the story
    (thread := threading.Thread(target=source.run, args=(desk,))).start()
    wait_until(lambda: outlets[0].has_consumers)
    counted = lambda: [n for m in delivered if isinstance(m, EegChunk) for n in m.data[:, -1]]  # noqa: E731
    yield name, outlets, desk, counted
    desk.closed.set()
    thread.join()


def test_a_sender_that_pauses_loses_and_repeats_nothing(taken):
    _, (outlet,), _, counted = taken
    samples, zero = lab.noise(80), lab.lsl.local_clock()
    for number, moment in enumerate(np.cumsum(np.linspace(0.1, 1.3, 8))):
        lab.sleep_until(zero + moment)
        outlet.push_chunk(samples[10 * number : 10 * number + 10])
    wait_until(lambda: 80 in counted())
    assert counted() == list(range(1, 81))


def test_a_stream_that_comes_back_with_another_rate_is_not_joined(taken):
    name, outlets, desk, _ = taken
    outlets[0] = lab.eeg_outlet(name, 200.0)
    wait_until(lambda: "changed its channels or rate" in desk.lost.get("eeg", ""))
    assert not outlets[0].has_consumers


def test_a_restarted_sender_is_joined_again_each_time(taken):
    name, outlets, _, counted = taken
    for first in range(0, 40, 10):
        outlets[0].push_chunk(lab.noise(40)[first : first + 10])
        wait_until(lambda first=first: first + 10 in counted())
        outlets[0] = lab.eeg_outlet(name, 100.0)
        wait_until(lambda: outlets[0].has_consumers)
    assert counted() == list(range(1, 41))
