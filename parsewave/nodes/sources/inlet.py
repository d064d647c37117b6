"""One LSL stream, taken as it comes, and joined again whenever it is lost."""

import math
import socket
import threading
import time
from contextlib import suppress
from typing import Any

import numpy as np
from mne_lsl import lsl

from parsewave.io.streams import Stream, marker_names, mono, streams_named
from parsewave.nodes.lsl import CONNECT_SECONDS, clock_skew, new_inlet, visible_streams
from parsewave.nodes.messages import AudioChunk, ClockOffset, EegChunk, RawMarker
from parsewave.nodes.sources.desk import Desk
from parsewave.speech.stream_times import marked_samples

BUFFER_SECONDS = 360
"""What an outlet or inlet holds before it drops samples in silence."""

_MARKER_BUFFER = 1000  # liblsl counts these in hundreds
_PULL_SECONDS, _GATHER_SECONDS = 0.05, 0.005
_STALL_SECONDS, _OFFSET_EVERY_SECONDS = 2.0, 2.0
_SAME_CLOCK_SECONDS = 0.005
_MAX_CHUNK_VALUES = 2**19
_MAX_MARKER_CHARACTERS = 10_000


class Inlet:
    def __init__(self, role: str, wanted: str, stream: Stream | None) -> None:
        """`stream` is what the plan found under the `wanted` name. A replay's own has none."""
        self._role, self._wanted, self._planned = role, wanted, stream
        self._uid = stream.uid if stream else ""
        self._skew, self._offset_due = clock_skew(), 0.0
        self._is_replaced = False

    def run(self, desk: Desk) -> None:
        if self._planned and not self._planned.is_signal:
            threading.Thread(target=self._look_for_successor, args=(desk,), daemon=True).start()
        # The first look is over as soon as the stream answers.
        name = self._planned.name if self._planned else self._wanted
        first = [h for h in lsl.resolve_streams(1.0, name=name) if self._uid in ("", h.uid)]
        while not desk.closed.is_set():
            if joined := self._join(desk, first or self._candidates(desk)):
                self._kept_open = joined  # closing it makes liblsl log an error
                self._uid, self._is_replaced = joined[1].uid, False
                self._note_back(desk)
                with suppress(RuntimeError):  # mne-lsl's LostError
                    self._follow(desk, *joined)
                self._note_lost(desk, "is lost")
            first = []

    def _note_lost(self, desk: Desk, how: str) -> None:
        text = f"The stream '{self._wanted}' {how}."
        if desk.lost.get(self._role) != text and not desk.closed.is_set():
            desk.lost[self._role] = text
            desk.notice(text)

    def _note_back(self, desk: Desk) -> None:
        if desk.lost.pop(self._role, None):
            desk.notice(f"The stream '{self._wanted}' is back.")

    def _join(self, desk: Desk, handles: list[Any]) -> tuple[lsl.StreamInlet, Stream] | None:
        with suppress(TimeoutError, RuntimeError):  # it went again
            for handle in handles:
                is_signal = self._role in ("eeg", "audio")
                inlet, stream = new_inlet(handle, BUFFER_SECONDS if is_signal else _MARKER_BUFFER)
                if not self._planned or _shape(stream) == _shape(self._planned):
                    return inlet, stream
                self._note_lost(desk, "has changed its channels or rate")
        return None

    def _candidates(self, desk: Desk) -> list[Any]:
        if not self._planned:
            return list(lsl.resolve_streams(1.0, name=self._wanted))
        if len(handles := self._listed(self._planned)) != 1:
            self._note_lost(desk, "has a namesake on its host" if handles else "is lost")
        return handles if len(handles) == 1 else []

    def _listed(self, planned: Stream) -> list[Any]:
        visible = visible_streams()
        if same := [handle for stream, handle in visible if stream.uid == self._uid]:
            return same
        # A restarted sender has a new uid. A namesake in another room must not take its place.
        named = streams_named(self._wanted, [stream for stream, _ in visible])
        return [h for stream, h in visible if stream in named and stream.host == planned.host]

    def _look_for_successor(self, desk: Desk) -> None:
        """A sender can go without closing its connection, and markers are silent anyway."""
        while self._planned and not desk.closed.wait(_STALL_SECONDS):
            uids = [handle.uid for handle in self._listed(self._planned)]
            self._is_replaced = len(uids) == 1 and uids != [self._uid]

    def _follow(self, desk: Desk, inlet: lsl.StreamInlet, stream: Stream) -> None:
        pulled = self._pull(inlet, stream, 0.0)  # from here on, the sender keeps what it sends
        self._measure_offset(desk, inlet, stream, CONNECT_SECONDS)
        heard, is_paced = time.perf_counter(), bool(self._planned) and stream.is_signal
        while pulled or not (desk.closed.is_set() or self._is_replaced):
            if pulled:
                self._note_back(desk)
                self._deliver(desk, stream, *pulled)
                heard = pulled[2]
                if desk.closed.is_set() and stream.is_signal:
                    return
                time.sleep(_GATHER_SECONDS * is_paced)  # some senders push single samples
            self._measure_offset(desk, inlet, stream, 0.0)
            pulled = self._pull(inlet, stream, _PULL_SECONDS)
            if is_paced and not pulled and time.perf_counter() > heard + _STALL_SECONDS:
                # A pulled cable can leave a connection silent and not broken. It is kept until
                # another delivers, so that nothing is lost if the sender had only paused.
                other = self._join(desk, self._candidates(desk))
                early = other and self._pull(*other, _STALL_SECONDS / 2)
                pulled = self._pull(inlet, stream, _PULL_SECONDS)
                if not pulled and other and (early or other[1].uid != self._uid):
                    (inlet, stream), pulled, self._uid = other, early, other[1].uid
                    self._measure_offset(desk, inlet, stream, CONNECT_SECONDS)
                heard = time.perf_counter()

    def _pull(
        self, inlet: lsl.StreamInlet, stream: Stream, wait: float
    ) -> tuple[Any, np.ndarray, float] | None:
        # A pull of many samples would wait for all of them, so wait for one and then take the rest.
        try:
            first, stamp = inlet.pull_sample(wait)
        except UnicodeDecodeError as error:
            first, stamp = [error.object.decode("latin-1")] * len(stream.labels), math.nan
        if stamp is None:
            return None
        arrived = time.perf_counter()
        if stream.dtype == "string":
            return [first], np.array([stamp]), arrived
        with suppress(RuntimeError):  # the sample in hand must not go with the connection
            data, stamps = inlet.pull_chunk(0.0, _MAX_CHUNK_VALUES // len(first))
            return np.vstack([first, data]), np.append(stamp, stamps), arrived
        return np.array([first]), np.array([stamp]), arrived

    def _deliver(
        self, desk: Desk, stream: Stream, samples: Any, stamps: np.ndarray, arrived: float
    ) -> None:
        if self._role == "eeg":
            desk.deliver(EegChunk(_narrowed(samples), stamps, arrived))
        elif self._role == "audio":
            marked = marked_samples(len(stamps), stream.sfreq)
            desk.deliver(AudioChunk(mono(samples), marked, stamps[marked], arrived))
        else:
            for sample, stamp in zip(samples, stamps.tolist(), strict=True):
                duration = 0.0 if self._planned else float(sample[1])
                for name in marker_names(stream, sample):
                    name = name[:_MAX_MARKER_CHARACTERS]
                    desk.deliver(RawMarker(self._role, name, stamp, arrived, duration))

    def _measure_offset(
        self, desk: Desk, inlet: lsl.StreamInlet, stream: Stream, wait: float
    ) -> None:
        if not self._planned or (not wait and time.perf_counter() < self._offset_due):
            return
        self._offset_due = time.perf_counter() + _OFFSET_EVERY_SECONDS
        try:
            offset = inlet.time_correction(wait)
        except TimeoutError:
            if wait:
                desk.notice(
                    f"The clock of {stream} does not answer, so its times may be wrong. "
                    "Let UDP ports 16571 to 16604 through the firewall."
                )
            return
        if stream.host == socket.gethostname() and abs(offset) < _SAME_CLOCK_SECONDS:
            offset = 0.0  # one machine has one clock, and the rest is noise
        desk.deliver(ClockOffset(offset - self._skew, time.perf_counter(), self._role))


def _shape(stream: Stream) -> tuple[object, ...]:
    return stream.labels, stream.units, stream.sfreq


def _narrowed(samples: np.ndarray) -> np.ndarray:
    """Half the size, where that loses nothing."""
    if samples.dtype != np.float64:
        return samples
    with np.errstate(over="ignore"):
        single = samples.astype(np.float32)
    return single if np.array_equal(single, samples) else samples
