"""The node that gives each word, with its controls and its time, once it has been spoken."""

import copy
import math
from bisect import bisect_right
from dataclasses import replace

from parsewave.eeg.settings import EpochSettings
from parsewave.nodes.followers.follower import Follower
from parsewave.nodes.followers.segments import Playback, Schedule, StartMarkers
from parsewave.nodes.followers.streams import Speech, WordMarkers
from parsewave.nodes.live_settings import LiveSettings
from parsewave.nodes.messages import HeardWord, Pause, Plan, Tick
from parsewave.nodes.node import Port
from parsewave.speech.words import Word, WordDescriber

_SPARE_SECONDS = 1.0


def follower_for(plan: Plan) -> Follower:
    if "audio" in plan.streams:
        return Speech(plan)
    if "words" in plan.streams:
        return WordMarkers(plan)
    if plan.is_live and plan.config["live"]["play"]:
        return Playback(plan)
    if plan.is_live and any(segment.cue and segment.cue.marker for segment in plan.segments):
        return StartMarkers(plan)
    return Schedule(plan)


class Words:
    def __init__(self, plan: Plan) -> None:
        self._follower, self._script = follower_for(plan), plan.script
        self._segment_of = [n for n, segment in enumerate(plan.segments) for _ in segment.words]
        self._live = LiveSettings(**plan.config["live"]) if plan.is_live else None
        self._describer = self._before_hearing = WordDescriber(plan.config["language"])
        copy.copy(self._describer).step(Word("a", "a"), None)  # loads the frequency list
        filter_seconds = len(plan.preparation.taps) / 2 / plan.stream.sfreq
        self._tail = EpochSettings(**plan.config["epochs"]).tmax + filter_seconds + _SPARE_SECONDS
        self._sfreq = plan.stream.sfreq
        self._last: HeardWord | None = None
        self._pause_edges: list[float] = []
        self._now = self._busy_until = -math.inf

    async def run(self, port: Port) -> None:
        async for event in port.inputs["events"]:
            if isinstance(event, Pause) and not isinstance(self._follower, Playback):
                self._pause_edges.append(self._now)
            for heard in self._follower.step(event):
                port.outputs["words"].publish(self._described(heard))
                port.note_word(heard)
                port.progress["word"] = heard.word.text
                self._busy_until = self._now
            if isinstance(event, Tick):
                self._now, port.progress["seconds"] = event.last_time, event.n_samples / self._sfreq
                if self._live:
                    self._watch(port, self._live, event.first_time)

    def _described(self, heard: HeardWord) -> HeardWord:
        word, last, place = heard.word, self._last, heard.place
        if place is not None and heard.hearing != (last.hearing if last else 0):
            before = None if last is None or last.place is None else self._segment_of[last.place]
            if before == self._segment_of[place]:
                heard, self._describer = replace(heard, replaces=True), self._before_hearing
            self._before_hearing = copy.copy(self._describer)
            if last and last.place != place - 1:
                word = replace(word, starts_sentence=True)
        if place is not None and self._follower.keeps_to_script:
            word = self._describer.step(word, next(iter(self._script[place + 1 : place + 2]), None))
        else:  # the regression waits for the next word; the parser need not
            word = self._describer.step(word, None)
            word = replace(
                word, values={k: x for k, x in word.values.items() if k != "log_freq_next"}
            )
        paused = bool(bisect_right(self._pause_edges, heard.time) % 2) and not math.isnan(
            heard.time
        )
        self._last = replace(heard, word=word, paused=paused)
        return self._last

    def _watch(self, port: Port, live: LiveSettings, first_time: float) -> None:
        if port.paused:
            self._busy_until = self._now
        idle = self._now - max(self._busy_until, first_time)
        port.progress["alert"] = self._follower.awaited if idle > live.marker_patience else ""
        if live.duration:
            is_over = self._now - first_time >= live.duration
        else:
            port.progress["is_over"] = self._follower.is_over
            is_over = self._follower.is_over and idle > self._tail
        if is_over and not port.commands:
            port.commands.append("finish")
