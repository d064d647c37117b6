"""The node that streams a recording and its markers over LSL, with their own timestamps."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from mne_lsl import lsl

from parsewave.io.recording import CLOCK_START, open_recording
from parsewave.nodes.lsl import BUFFER_SECONDS, confine_to_machine, marker_stream_name
from parsewave.nodes.messages import Plan, SourceEnded, Tick
from parsewave.nodes.node import Port
from parsewave.nodes.replay_settings import ReplaySettings

_READ_SECONDS = 5


class Replay:
    def __init__(self, plan: Plan) -> None:
        confine_to_machine()
        self._settings = ReplaySettings(**plan.config["replay"])
        self._recording = open_recording(Path(plan.recording))
        self._markers = deque(self._recording.markers())
        name, layout = plan.stream_name, plan.stream
        info = lsl.StreamInfo(name, "EEG", len(layout.ch_names), layout.sfreq, "float64", name)
        info.set_channel_names(layout.ch_names)
        info.set_channel_types(layout.ch_types)
        info.set_channel_units("volts")
        # With a chunk size this large, only the end of each push sends a packet.
        self._eeg_outlet = lsl.StreamOutlet(info, 10_000, BUFFER_SECONDS)
        name = marker_stream_name(name)
        info = lsl.StreamInfo(name, "Markers", 2, 0.0, "string", name)
        info.set_channel_names(["name", "duration"])
        self._marker_outlet = lsl.StreamOutlet(info, 1, 10_000)
        self._n_samples = self._n_markers = self._n_taken_in = 0

    async def run(self, port: Port) -> None:
        events, started = port.inputs["events"], time.perf_counter()
        most_ahead = BUFFER_SECONDS / 4 * self._recording.sfreq
        for data, stamps in self._chunks():
            if self._settings.speed != "max":
                due = started + (stamps[-1] - CLOCK_START) / self._settings.speed
                with suppress(TimeoutError):
                    await asyncio.wait_for(port.stop.wait(), due - time.perf_counter())
            while event := events.take():
                self._note(event)
            while self._n_samples - self._n_taken_in > most_ahead and not events.ended:
                self._note(await events.next())
            await asyncio.sleep(0)
            if port.stop.is_set() or events.ended:
                complete = False
                break
            self._push_markers(stamps[-1])
            if len(data) == 1:
                self._eeg_outlet.push_sample(data[0].copy(), stamps[0])
            else:
                self._eeg_outlet.push_chunk(np.array(data, order="C"), stamps)
            self._n_samples += len(data)
        else:
            complete = True
            self._push_markers(np.inf)
        port.outputs["source"].publish(SourceEnded(self._n_samples, self._n_markers, complete))
        async for _ in events:  # the outlets must outlive intake's last pull
            pass

    def _chunks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        sfreq = self._recording.sfreq
        size = max(round(self._settings.seconds_per_chunk * sfreq), 1)
        for data, stamps in self._recording.blocks(
            -(-_READ_SECONDS * sfreq // size) * size / sfreq
        ):
            for start in range(0, len(data), size):
                yield data[start : start + size], stamps[start : start + size]

    def _note(self, event: object) -> None:
        if isinstance(event, Tick):
            self._n_taken_in = event.n_samples

    def _push_markers(self, until: float) -> None:
        while self._markers and self._markers[0].time <= until:
            marker = self._markers.popleft()
            self._marker_outlet.push_sample([marker.name, repr(marker.duration)], marker.time)
            self._n_markers += 1
