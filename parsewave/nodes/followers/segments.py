"""Words whose times are known from the start of their segment."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from parsewave.io.audio import AudioFile
from parsewave.io.markers import Cue, Marker, list_markers, marker_code
from parsewave.io.run_description import RunSettings
from parsewave.nodes.followers.follower import Follower
from parsewave.nodes.messages import HeardWord, Plan, Played, SourceEnded, Tick
from parsewave.speech.onsets import track_onsets
from parsewave.speech.word_pitch import WordPitch
from parsewave.speech.words import Word

_AUDIO_BLOCK_SECONDS = 0.2
_BOUNCE_SECONDS = 0.25
_EARLY_SECONDS = 1.0


class Hearing:
    """One playing of a segment. If its onsets are not known, it finds them as the audio plays."""

    def __init__(self, plan: Plan, index: int, start: float, number: int = 0) -> None:
        self.index, self.start, self._number = index, start, number
        segment = plan.segments[index]
        self.last_onset = max((w.onset for w in segment.words if w.onset >= 0), default=0.0)
        self._place = [0, *accumulate(len(each.words) for each in plan.segments)][index]
        self._end = self._place + len(segment.words)
        self._due = deque([] if segment.audio else segment.words)
        self._n_blocks, self._steps = 0, None
        if segment.audio:
            audio, language = AudioFile(Path(segment.audio)), plan.config["language"]
            blocks = audio.blocks(_AUDIO_BLOCK_SECONDS)
            self._steps = track_onsets(
                segment.words, blocks, audio.sfreq, language, audio.path.name
            )
        self._pitch: WordPitch | None = None
        path = plan.hears_pitch and RunSettings(**plan.config["run"]).audio_of(segment.name)
        if path and path.is_file():  # a resumed session may have left its audio behind
            audio = AudioFile(path)
            self._pitch, self._sound = WordPitch(audio.sfreq), audio.blocks(_AUDIO_BLOCK_SECONDS)

    def _pitch_of(self, word: Word) -> np.ndarray | None:
        if not self._pitch:
            return None
        while not self._pitch.reaches(word) and (block := next(self._sound, None)) is not None:
            self._pitch.step(block)
        return self._pitch.take(word)

    @property
    def is_over(self) -> bool:
        return self._place == self._end

    def until(self, time: float) -> Iterator[HeardWord]:
        """A word without a time is due at once."""
        while not self.is_over:
            if self._due and (self._steps or not self.start + self._due[0].onset > time):
                word, self._place = self._due.popleft(), self._place + 1
                has_start = not math.isnan(self.start)
                yield HeardWord(
                    word,
                    self.start + word.onset,
                    has_start,
                    self._place - 1,
                    self._number,
                    pitch=self._pitch_of(word),
                )
            elif (
                self._steps and not self.start + (self._n_blocks + 1) * _AUDIO_BLOCK_SECONDS > time
            ):
                self._due.extend(next(self._steps))
                self._n_blocks += 1
            else:
                return


class Schedule(Follower):
    """The segments in their order, each from a time or from one occurrence of a marker."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._index = plan, 0
        self._hearing: Hearing | None = None
        self._times: dict[str | None, list[float]] = defaultdict(list)
        self._now = -math.inf

    def step(self, event: Any) -> Iterator[HeardWord]:
        match event:
            case Tick():
                self._times[None], self._now = [event.first_time], event.last_time
            case Marker():
                self._times[event.name].append(event.time)
            case SourceEnded(complete=True):
                self._now = math.inf
        while not self.is_over:
            if not self._hearing:
                start = self._time_of(cue := self._plan.segments[self._index].cue)
                if cue and math.isnan(start) and self._now < math.inf:
                    return
                self._hearing = Hearing(self._plan, self._index, start)
            yield from self._hearing.until(self._now)
            if not self._hearing.is_over:
                return
            self._hearing, self._index = None, self._index + 1
            self.is_over = self._index == len(self._plan.segments)

    def _time_of(self, cue: Cue | None) -> float:
        if cue and len(times := self._times[cue.marker]) >= cue.occurrence:
            return times[cue.occurrence - 1] + cue.seconds
        return math.nan


class StartMarkers(Follower):
    """Another program plays the segments, in any order, and may start one again.

    Where segments share a marker, it starts the next of them, unless one is still playing.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._cues = [segment.cue or Cue(0.0) for segment in plan.segments]
        self._unplayed = list(range(len(self._cues)))
        self._hearing: Hearing | None = None
        self._others: list[Marker] = []
        self._n_starts, self._now = 0, -math.inf
        self._note_what_is_awaited()

    def step(self, event: Any) -> Iterator[HeardWord]:
        if isinstance(event, Tick):
            self._now = event.last_time
        elif isinstance(event, Marker) and (index := self._segment_of(event)) is not None:
            if self._hearing:
                yield from self._hearing.until(event.time)
            self._n_starts += 1
            start = event.time + self._cues[index].seconds
            self._hearing = Hearing(self._plan, index, start, self._n_starts)
            self._unplayed = [other for other in self._unplayed if other != index]
        if self._hearing:
            yield from self._hearing.until(self._now)
        self._note_what_is_awaited()

    def _segment_of(self, marker: Marker) -> int | None:
        code, hearing = marker_code(marker.name), self._hearing
        fitting = [i for i, cue in enumerate(self._cues) if marker_code(cue.marker or "") == code]
        if not fitting:
            self._others += [marker] * (len(self._others) < 1000)
            return None
        if hearing and hearing.index in fitting:
            position = marker.time + self._cues[hearing.index].seconds - hearing.start
            if position < _BOUNCE_SECONDS:
                return None
            if position < hearing.last_onset - _EARLY_SECONDS:
                return hearing.index
        return next((index for index in self._unplayed if index in fitting), fitting[-1])

    def _note_what_is_awaited(self) -> None:
        is_idle = not self._hearing or self._hearing.is_over
        self.is_over, self.awaited = is_idle and not self._unplayed, ""
        if is_idle and self._unplayed:
            others = list_markers(list({m.name[:40]: m for m in self._others[-20:]}.values()))
            self.awaited = (
                f"The marker '{self._cues[self._unplayed[0]].marker}' has not come, so no word is "
                f"being timed. Other markers: {others}."
            )


class Playback(Follower):
    """We play the segments, and the sound card says where it is."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._hearing = Hearing(plan, 0, 0.0)

    def step(self, event: Any) -> Iterator[HeardWord]:
        if isinstance(event, Played):
            if event.segment != self._hearing.index:
                self._hearing = Hearing(self._plan, event.segment, 0.0)
            cue = self._plan.segments[event.segment].cue
            start = event.time - event.position + (cue.seconds if cue else 0.0)
            for heard in self._hearing.until(event.position):
                yield replace(heard, time=start + heard.time)
            self.is_over = event.is_end and event.segment + 1 == len(self._plan.segments)
