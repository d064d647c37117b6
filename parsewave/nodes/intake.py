"""The node that takes EEG and markers from LSL into the journal, as they are."""

import asyncio
import time
from contextlib import suppress

import numpy as np
from mne_lsl import lsl

from parsewave.errors import ParsewaveError
from parsewave.io.markers import Marker
from parsewave.nodes.lsl import BUFFER_SECONDS, confine_to_machine, marker_stream_name
from parsewave.nodes.messages import ClockOffset, EegChunk, Plan, SourceEnded, Tick
from parsewave.nodes.node import Port

_CONNECT_SECONDS = 120
_PULL_SECONDS = 0.05
_STALL_SECONDS = 10
_SYNC_SECONDS = 1
_MAX_CHUNK_VALUES = 2**19


class Intake:
    def __init__(self, plan: Plan) -> None:
        confine_to_machine()
        self._eeg = _open_inlet(plan.stream_name, BUFFER_SECONDS)
        self._markers = _open_inlet(marker_stream_name(plan.stream_name), 10_000)
        self._n_samples = self._n_markers = 0
        self._first_time = 0.0

    async def run(self, port: Port) -> None:
        keeping = asyncio.create_task(self._keep_house(port))
        source, ending, last_heard = port.inputs["source"], None, time.perf_counter()
        try:
            while ending is None or not self._has_all(ending):
                chunk = await asyncio.to_thread(self._pull_eeg)
                self._pass_on(port, chunk)
                if keeping.done():
                    keeping.result()
                if chunk or ending is None:
                    last_heard = time.perf_counter()
                elif time.perf_counter() - last_heard > _STALL_SECONDS:
                    raise ParsewaveError(
                        f"LSL delivered {self._n_samples} of {ending.n_samples} samples "
                        f"and {self._n_markers} of {ending.n_markers} markers."
                    )
                ending = ending or source.take()
                if ending is None and source.ended:
                    ending = SourceEnded(self._n_samples, self._n_markers, complete=False)
        finally:
            keeping.cancel()
        port.outputs["events"].publish(ending)

    def _has_all(self, ending: SourceEnded) -> bool:
        return self._n_samples >= ending.n_samples and self._n_markers >= ending.n_markers

    def _pull_eeg(self) -> EegChunk | None:
        # A pull of many samples would wait for all of them, so wait for one and then take the rest.
        first, stamp = self._eeg.pull_sample(_PULL_SECONDS)
        if stamp is None:
            return None
        arrived = time.perf_counter()
        data, stamps = self._eeg.pull_chunk(0.0, _MAX_CHUNK_VALUES // len(first))
        return EegChunk(np.vstack([first, data]), np.append(stamp, stamps), arrived)

    def _pass_on(self, port: Port, chunk: EegChunk | None) -> None:
        if chunk:
            port.outputs["eeg"].publish(chunk)
        events = port.outputs["events"]
        for (name, duration), stamp in zip(*self._markers.pull_chunk(0.0, 256), strict=True):
            events.publish(Marker(name, float(stamp), float(duration)))
            self._n_markers += 1
        if chunk:
            self._first_time = self._first_time if self._n_samples else float(chunk.stamps[0])
            self._n_samples += len(chunk.stamps)
            events.publish(Tick(self._n_samples, self._first_time, float(chunk.stamps[-1])))
            port.progress["seconds"] = float(chunk.stamps[-1]) - self._first_time

    async def _keep_house(self, port: Port) -> None:
        while True:
            await asyncio.sleep(_SYNC_SECONDS)
            with suppress(TimeoutError):  # the first estimate takes a moment
                offset = await asyncio.to_thread(self._eeg.time_correction, 0.0)
                port.outputs["events"].publish(ClockOffset(offset, time.perf_counter()))
            for output in port.outputs.values():
                await asyncio.to_thread(output.sync)


def _open_inlet(name: str, buffer_seconds: int) -> lsl.StreamInlet:
    deadline = time.perf_counter() + _CONNECT_SECONDS
    while not (found := lsl.resolve_streams(2.0, name=name)):
        if time.perf_counter() > deadline:
            raise ParsewaveError(f"No LSL stream named {name} appeared in {_CONNECT_SECONDS} s.")
    inlet = lsl.StreamInlet(found[0], max_buffered=buffer_seconds, recover=False)
    inlet.open_stream(_STALL_SECONDS)
    inlet.get_sinfo(_STALL_SECONDS)  # else the first pull fetches it, with no deadline
    return inlet
