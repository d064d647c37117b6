"""From the config's description of a run to its words, by segment."""

import math
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path

from parsewave.errors import InputError
from parsewave.io.audio import AudioFile
from parsewave.io.run_description import RunSettings, Segment, SegmentSettings
from parsewave.io.word_table import read_transcript, read_words
from parsewave.speech.onsets import track_onsets
from parsewave.speech.power import SoundPower
from parsewave.speech.words import Word

_WORDS_THAT_SHOW_A_MATCH = 8


def read_segments(run: RunSettings, language: str) -> list[Segment]:
    """The run's words, by segment. They are not yet tied to a recording."""
    if run.words:
        return _table_segments(run, read_words(run.words, language, run.text))
    if not run.audio and not any(own.audio for own in run.segments):
        raise InputError("Give the words: --words TABLE, or --audio FILE with --text FILE.")
    segments = []
    for own in run.segments or [SegmentSettings(name="")]:
        shared = len(run.segments) <= 1
        audio, text = (
            own.audio or (run.audio if shared else None),
            own.text or (run.text if shared else None),
        )
        if not audio:
            raise InputError(f"Segment {own.name} has no audio, and there is no word table.")
        sound = AudioFile(audio)
        words = read_transcript(text) if text else _recognised(sound, language)
        words = [replace(word, segment=own.name) for word in words]
        if text:
            _check_opening(words, sound, language)
        segments.append(Segment(own.name, words, None, str(audio.resolve()) if text else None))
    return segments


def _recognised(audio: AudioFile, language: str) -> list[Word]:
    if not (words := [word for heard in audio.track(None, language) for word in heard]):
        raise InputError(f"No speech is heard in {audio.path}.")
    return words


def with_onsets(segment: Segment, language: str) -> Segment:
    """The segment with its audio aligned now, and not while it plays."""
    if not segment.audio:
        return segment
    steps = AudioFile(Path(segment.audio)).track(segment.words, language)
    return replace(segment, words=[word for timed in steps for word in timed], audio=None)


def _check_opening(script: list[Word], audio: AudioFile, language: str) -> None:
    """Refuse the wrong transcript now, not at the end of the session."""
    n_heard = 0
    for words in track_onsets(script, audio.blocks(1), audio.sfreq, language, audio.path.name):
        n_heard += sum(word.onset >= 0 for word in words)
        if n_heard >= _WORDS_THAT_SHOW_A_MATCH:
            return


def _table_segments(run: RunSettings, words: list[Word]) -> list[Segment]:
    if all(math.isnan(word.onset) for word in words):
        raise InputError(f"{run.words} has no onset column, or nothing in it.")
    by_name = {name: list(group) for name, group in groupby(words, lambda word: word.segment)}
    if unknown := [own.name for own in run.segments if own.name not in by_name]:
        names = ", ".join(by_name) or "none"
        raise InputError(f"{run.words} has no segment '{unknown[0]}'. Its segments: {names}.")
    if run.audio and not share_one_clock(list(by_name.values())):
        raise InputError(f"{run.words} has several segments. Name each one's audio in the config.")
    audio = {name: run.audio_of(name) for name in by_name}
    if any(audio.values()) and not all(audio.values()):
        raise InputError("Name the audio of every segment, or of none.")
    powers = {path: power_of(AudioFile(path)) for path in set(audio.values()) if path}
    return [
        Segment(name, list(map(powers[path].added_to, group)) if path else group, None)
        for (name, group), path in zip(by_name.items(), audio.values(), strict=True)
    ]


def power_of(audio: AudioFile) -> SoundPower:
    power = SoundPower(audio.sfreq)
    for block in audio.blocks(10):
        power.step(block)
    return power


def share_one_clock(groups: list[list[Word]]) -> bool:
    onsets = [word.onset for words in groups for word in words if not math.isnan(word.onset)]
    return len(groups) == 1 or all(before <= after for before, after in pairwise(onsets))
