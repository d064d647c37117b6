"""The node that puts all that has arrived on the session clock."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from parsewave.eeg.timeline import FOREIGN_SECONDS, SenderClock, Timeline
from parsewave.io.markers import Marker
from parsewave.nodes import messages as m
from parsewave.nodes.node import Port

_ASTRAY_SECONDS = 2.0
_N_NOTICES_SHOWN = 50


class SessionClock:
    """From arrivals to events, in their order. It depends on nothing but the arrivals.

    Two things wait. EEG whose clock has jumped waits for `Timeline`, and all else behind it. A
    marker that is stamped far from now waits a moment to see whether the EEG's clock jumps too.
    """

    def __init__(self, plan: m.Plan) -> None:
        # A replay carries times that were settled when the recording was read.
        self._timeline = Timeline(plan.stream.sfreq) if plan.is_live else None
        self._delay = plan.config["streams"]["eeg_delay"]
        self._senders: dict[str, SenderClock] = defaultdict(SenderClock)
        self._waiting: deque[Any] = deque()
        self._astray: deque[tuple[Any, float]] = deque()  # with the time at which each came
        self._times = np.zeros(0)  # settled, and not yet in a tick
        self._n_samples = self._n_resets = 0
        self._first_time = self._now = self._now_arrived = math.nan

    def step(self, arrival: Any) -> Iterator[Any]:
        match arrival:
            case m.ClockOffset():
                sender = self._senders[arrival.role]
                sender.measure(arrival.arrived - arrival.seconds, arrival.seconds)
                return
            case m.EegStamps():
                times = self._senders["eeg"].synchronise(arrival.stamps)
                if self._timeline:
                    times = self._timeline.step(times - self._delay, arrival.arrived)
                self._times = np.append(self._times, times)
            case m.RawMarker():
                stamp = self._senders[arrival.role].synchronise(np.array(arrival.stamp))
                arrival = replace(arrival, stamp=float(stamp))
            case m.AudioChunk():
                arrival = replace(
                    arrival, stamps=self._senders["audio"].synchronise(arrival.stamps)
                )
            case m.SourceEnded():
                yield from self.finish()
        self._waiting.append(arrival)
        yield from self._release()

    def finish(self) -> Iterator[Any]:
        if self._timeline:
            self._times = np.append(self._times, self._timeline.finish())
        yield from self._release()
        yield from self._release_astray(math.inf)

    def _release(self) -> Iterator[Any]:
        while self._waiting:
            arrival = self._waiting[0]
            if isinstance(arrival, m.EegStamps):
                if len(self._times) < len(arrival.stamps):
                    return
                yield from self._tick(arrival)
            elif isinstance(arrival, m.RawMarker | m.AudioChunk):
                now = self._now + arrival.arrived - self._now_arrived
                self._astray.append((arrival, now))
            else:
                yield arrival
            self._waiting.popleft()
            yield from self._release_astray(self._now - _ASTRAY_SECONDS)

    def _tick(self, chunk: m.EegStamps) -> Iterator[Any]:
        times, self._times = np.split(self._times, [len(chunk.stamps)])
        self._first_time = self._first_time if self._n_samples else float(times[0])
        self._n_samples += len(times)
        self._now, self._now_arrived = float(times[-1]), chunk.arrived
        resets = self._timeline.resets[self._n_resets :] if self._timeline else []
        self._n_resets += len(resets)
        for time in resets:
            text = "The EEG's timestamps jumped, and its samples are taken to go on from before."
            if time == self._first_time:
                text = "The EEG is not stamped by LSL's clock, so it is timed by its arrival."
            yield m.Notice(text, chunk.arrived)
        resets = [time for time in resets if time != self._first_time]
        yield m.Tick(self._n_samples, self._first_time, self._now, times, resets)

    def _release_astray(self, came_by: float) -> Iterator[Any]:
        while self._astray:
            arrival, now = self._astray[0]
            is_marker = isinstance(arrival, m.RawMarker)
            stamps = [arrival.stamp] if is_marker else arrival.stamps.tolist()
            if self._timeline:
                now = arrival.arrived if math.isnan(now) else now
                times = [self._timeline.place(stamp, now) for stamp in stamps]
                if abs(times[-1] - now) > _ASTRAY_SECONDS and not now <= came_by:
                    return
                if not abs(times[-1] - now) < FOREIGN_SECONDS:
                    times = [math.nan] * len(times)
                    if is_marker:
                        text = f"The marker '{arrival.name[:80]}' has no time that the EEG shares."
                        yield m.Notice(text, arrival.arrived)
                stamps = times
            self._astray.popleft()
            if not is_marker:
                yield replace(arrival, stamps=np.array(stamps))
            elif arrival.role == "words":
                yield m.WordMarker(arrival.name, stamps[0], arrival.arrived)
            elif not math.isnan(stamps[0]):
                yield Marker(arrival.name, stamps[0], arrival.duration)


class Clock:
    def __init__(self, plan: m.Plan) -> None:
        self._clock, self._sfreq = SessionClock(plan), plan.stream.sfreq

    async def run(self, port: Port) -> None:
        async for arrival in port.inputs["arrivals"]:
            self._publish(port, self._clock.step(arrival))
        self._publish(port, self._clock.finish())

    def _publish(self, port: Port, events: Iterator[Any]) -> None:
        for event in events:
            port.outputs["events"].publish(event)
            if isinstance(event, m.Tick):
                port.progress["seconds"] = event.n_samples / self._sfreq
            elif isinstance(event, m.Notice):
                shown = port.progress.get("notices", [])[-_N_NOTICES_SHOWN:]
                port.progress["notices"] = [*shown, [shown[-1][0] + 1 if shown else 1, event.text]]
