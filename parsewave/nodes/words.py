"""The node that gives each word, with its time on the EEG clock, once it has been spoken."""

import math
from collections import defaultdict
from collections.abc import AsyncIterator
from pathlib import Path

from parsewave.io.audio import AudioFile
from parsewave.io.markers import Cue, Marker
from parsewave.io.run_description import Segment
from parsewave.nodes.bus import Subscription
from parsewave.nodes.messages import HeardWord, Plan, SourceEnded, Tick
from parsewave.nodes.node import Port
from parsewave.speech.onsets import track_onsets
from parsewave.speech.words import Word, WordDescriber

_AUDIO_BLOCK_SECONDS = 0.2


class _Stopped(Exception):
    """The session ended before the recording did."""


class _EventClock:
    """The EEG clock, as far as intake has told of it."""

    def __init__(self, events: Subscription) -> None:
        self._events = events
        self._marker_times: dict[str, list[float]] = defaultdict(list)
        self._first_time, self._now = math.nan, -math.inf

    async def wait_until(self, time: float) -> None:
        """Once the whole recording is in, every time has come."""
        while self._now < time:
            await self._advance()

    async def time_of(self, cue: Cue) -> float:
        """NaN if it never comes."""
        while self._now < math.inf:
            if not math.isnan(time := self._lookup(cue)):
                return time
            await self._advance()
        return self._lookup(cue)

    def _lookup(self, cue: Cue) -> float:
        times = [self._first_time] if cue.marker is None else self._marker_times[cue.marker]
        return times[cue.occurrence - 1] + cue.seconds if len(times) >= cue.occurrence else math.nan

    async def _advance(self) -> None:
        match event := await self._events.next():
            case Tick():
                self._first_time, self._now = event.first_time, event.last_time
            case Marker():
                self._marker_times[event.name].append(event.time)
            case SourceEnded(complete=True):
                self._now = math.inf
            case SourceEnded() | None:
                raise _Stopped


class Words:
    def __init__(self, plan: Plan) -> None:
        self._segments, self._language = plan.segments, plan.config["language"]
        self._script = [word for segment in plan.segments for word in segment.words]
        WordDescriber(self._language).step(self._script[0], None)  # loads the frequency list

    async def run(self, port: Port) -> None:
        clock, describer = _EventClock(port.inputs["events"]), WordDescriber(self._language)
        following = iter(self._script[1:])
        try:
            for segment in self._segments:
                start = await clock.time_of(segment.cue) if segment.cue else math.nan
                async for word in self._spoken(segment, start, clock):
                    word = describer.step(word, next(following, None))
                    heard = HeardWord(word, start + word.onset, not math.isnan(start))
                    port.outputs["words"].publish(heard)
                    port.progress.update(count=port.progress.get("count", 0) + 1, word=word.text)
        except _Stopped:
            return

    async def _spoken(
        self, segment: Segment, start: float, clock: _EventClock
    ) -> AsyncIterator[Word]:
        if segment.audio is None:
            for word in segment.words:
                await clock.wait_until(start + word.onset)
                yield word
            return
        audio = AudioFile(Path(segment.audio))
        blocks = audio.blocks(_AUDIO_BLOCK_SECONDS)
        await clock.wait_until(start + _AUDIO_BLOCK_SECONDS)
        steps = track_onsets(segment.words, blocks, audio.sfreq, self._language, audio.path.name)
        for number, words in enumerate(steps, 2):
            for word in words:
                yield word
            await clock.wait_until(start + number * _AUDIO_BLOCK_SECONDS)
