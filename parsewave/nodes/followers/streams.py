"""Words that become known as they come: from a marker each, or from streamed speech."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from parsewave.nodes.followers.follower import Follower
from parsewave.nodes.messages import AudioChunk, HeardWord, Plan, SourceEnded, WordMarker
from parsewave.speech.marked_words import MarkedWords
from parsewave.speech.stream_times import StreamTimes
from parsewave.speech.word_pitch import WordPitch
from parsewave.speech.words import Word

_WORDS_IN_A_SKIP = 3


class WordMarkers(Follower):
    keeps_to_script = False

    def __init__(self, plan: Plan) -> None:
        self._reader, self._n_words = MarkedWords(plan.script), len(plan.script)
        self._delay, self._first = plan.config["run"]["delay"], math.nan
        self.awaited = "No word has come on the word stream."

    def step(self, event: Any) -> Iterator[HeardWord]:
        if isinstance(event, WordMarker) and (found := self._reader.step(event.text)):
            (word, place), time = found, event.time + self._delay
            self._first = time if math.isnan(self._first) else self._first
            self.awaited, self.is_over = "", self.is_over or place == self._n_words - 1
            yield HeardWord(
                replace(word, onset=time - self._first), time, True, place, arrived=event.arrived
            )


class Speech(Follower):
    def __init__(self, plan: Plan) -> None:
        from parsewave.speech.onsets import WordTracker

        sfreq, language, script = plan.streams["audio"].sfreq, plan.config["language"], plan.script
        self._tracker = WordTracker(script or None, sfreq, language, live=True)
        self._times, self._delay = StreamTimes(sfreq), plan.config["run"]["delay"]
        self._place, self._n_words, self._sentence_ends = 0, len(script), None
        self._starts_anew, self.keeps_to_script = False, bool(script)
        self._pitch = WordPitch(sfreq) if plan.hears_pitch else None
        self.awaited = "No word has been heard in the audio."
        if not script:
            from parsewave.models.sentence_ends import SentenceEnds

            self._sentence_ends = SentenceEnds("rnng", language)

    def step(self, event: Any) -> Iterator[HeardWord]:
        if isinstance(event, AudioChunk):
            self._times.step(len(event.data), event.marked, event.stamps)
            if self._pitch:
                self._pitch.step(event.data)
            yield from self._heard(self._tracker.step(event.data))
        elif isinstance(event, SourceEnded):
            yield from self._heard(self._tracker.finish())

    def _heard(self, words: list[Word]) -> Iterator[HeardWord]:
        for is_unheard, group in groupby(words, lambda word: math.isnan(word.onset)):
            stretch, first = list(group), self._place
            self._place += len(stretch)
            # The parser reads a word that the aligner missed, but not what the reader left out.
            if is_unheard and len(stretch) >= _WORDS_IN_A_SKIP:
                self._starts_anew |= any(word.starts_sentence for word in stretch)
                continue
            for place, word in enumerate(stretch, first):
                if self._sentence_ends:
                    word = self._sentence_ends.step(word)
                if self._starts_anew:
                    word, self._starts_anew = replace(word, starts_sentence=True), False
                time = self._times.time_at(word.onset) + self._delay
                pitch = self._pitch.take(word) if self._pitch else None
                yield HeardWord(word, time, True, place if self._n_words else None, pitch=pitch)
            self.awaited, self.is_over = "", self._place == self._n_words
