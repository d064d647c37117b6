"""Streams a recording and its markers over LSL, with their own times, for intake to take in."""

import secrets
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from mne_lsl import lsl

from parsewave.errors import ParsewaveError
from parsewave.io.recording_files import open_recording
from parsewave.io.stream_settings import StreamSettings
from parsewave.nodes.live_settings import ReplaySettings
from parsewave.nodes.lsl import confine_to_machine
from parsewave.nodes.messages import Plan, SourceEnded
from parsewave.nodes.sources.desk import Desk
from parsewave.nodes.sources.inlet import BUFFER_SECONDS, Inlet

_READ_SECONDS = 1
_MOST_AHEAD_SECONDS = 5  # of intake, since LSL drops what overflows
_STALL_SECONDS, _LOOK_SECONDS = 60, 0.002


class Replay:
    def __init__(self, plan: Plan) -> None:
        confine_to_machine()
        self._settings = ReplaySettings(**plan.config["replay"])
        streams = StreamSettings(**plan.config["streams"])
        self._recording = open_recording(Path(plan.recording), streams)
        name, layout = f"{plan.stream_name}-{secrets.token_hex(6)}", plan.stream
        info = lsl.StreamInfo(name, "EEG", len(layout.ch_names), layout.sfreq, "float64", name)
        info.set_channel_names(layout.ch_names)
        info.set_channel_types(layout.ch_types)
        info.set_channel_units("volts")
        # With a chunk size this large, only the end of each push sends a packet.
        self._eeg_outlet = lsl.StreamOutlet(info, 10_000, BUFFER_SECONDS)
        info = lsl.StreamInfo(f"{name}-markers", "Markers", 2, 0.0, "string", f"{name}-markers")
        info.set_channel_names(["name", "duration"])
        self._marker_outlet = lsl.StreamOutlet(info, 1, 10_000)
        self.inlets = [Inlet("eeg", name, None), Inlet("markers", f"{name}-markers", None)]

    def run(self, desk: Desk) -> None:
        desk.counted.wait()
        tally = desk.tally
        self._wait(lambda: self._eeg_outlet.has_consumers and self._marker_outlet.has_consumers)
        self._n_samples, self._n_markers = tally.n_samples, tally.n_markers
        self._markers = deque(self._recording.markers()[tally.n_markers :])
        complete = self._stream(desk)
        if complete:
            self._push_markers(np.inf)
        self._wait(lambda: (tally.n_samples, tally.n_markers) == (self._n_samples, self._n_markers))
        desk.deliver(SourceEnded(self._n_samples, self._n_markers, complete))

    def _stream(self, desk: Desk) -> bool:
        most_ahead, speed = _MOST_AHEAD_SECONDS * self._recording.sfreq, self._settings.speed
        zero = None  # when the session clock's zero would have been played
        for data, stamps in self._chunks(desk.tally.n_samples):
            while desk.paused and not desk.stopping.wait(0.05):
                zero = None
            if speed != "max":
                zero = time.perf_counter() - stamps[0] / speed if zero is None else zero
                desk.stopping.wait(zero + stamps[-1] / speed - time.perf_counter())
            self._wait(lambda: self._n_samples - desk.tally.n_samples <= most_ahead)
            if desk.stopping.is_set():
                return False
            self._push_markers(stamps[-1])
            if len(data) == 1:
                self._eeg_outlet.push_sample(data[0].copy(), stamps[0])
            else:
                self._eeg_outlet.push_chunk(np.array(data, order="C"), stamps)
            self._n_samples += len(data)
        return True

    def _chunks(self, n_skipped: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        sfreq = self._recording.sfreq
        size = max(round(self._settings.seconds_per_chunk * sfreq), 1)
        per_block = -(-_READ_SECONDS * sfreq // size) * size
        for data, stamps in self._recording.blocks(per_block / sfreq):
            for start in range(min(n_skipped, len(data)), len(data), size):
                yield data[start : start + size], stamps[start : start + size]
            n_skipped = max(n_skipped - len(data), 0)

    def _wait(self, condition: Callable[[], bool]) -> None:
        deadline = time.perf_counter() + _STALL_SECONDS
        while not condition():
            if time.perf_counter() > deadline:
                raise ParsewaveError(f"LSL has delivered nothing for {_STALL_SECONDS} s.")
            time.sleep(_LOOK_SECONDS)

    def _push_markers(self, until: float) -> None:
        while self._markers and self._markers[0].time <= until:
            marker = self._markers.popleft()
            self._marker_outlet.push_sample([marker.name, repr(marker.duration)], marker.time)
            self._n_markers += 1
