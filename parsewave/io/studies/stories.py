"""A study's stories: described in the config, or gathered from each listener's own word times."""

import math
from dataclasses import replace
from pathlib import Path

import mne
import numpy as np

from parsewave.eeg.preparation import LabIca
from parsewave.errors import InputError
from parsewave.io.files import require_file
from parsewave.io.run import read_segments, with_onsets
from parsewave.io.run_description import RunSettings
from parsewave.io.stream_settings import StreamSettings
from parsewave.io.studies.study import Story, Study
from parsewave.io.xdf_words import read_stream_words
from parsewave.speech.text import pair_up
from parsewave.speech.words import Word


def read_story(run: RunSettings, language: str) -> Story:
    segments = [with_onsets(segment, language) for segment in read_segments(run, language)]
    return Story([word for segment in segments for word in segment.words], run)


def choose_streams(study: Study, streams: StreamSettings, run: RunSettings, language: str) -> None:
    """Tell each run which streams of its file to take, and read its words if they are in one."""
    heard = []
    for participant in study.participants:
        participant.runs = [replace(own, streams=streams) for own in participant.runs]
        try:
            heard += [
                (participant.runs, index, read_stream_words(own.recording, streams, run, language))
                for index, own in enumerate(participant.runs)
                if streams.has_words
            ]
        except InputError as error:
            participant.problem, participant.runs = str(error), []
    for runs, index, words in sorted(heard, key=lambda each: -len(each[2])):
        story, onsets = pool_story(study.stories, words, [word.onset for word in words])
        runs[index] = replace(runs[index], story=story, onsets=onsets)


def pool_story(
    stories: dict[str, Story], words: list[Word], onsets: list[float]
) -> tuple[str, list[float]]:
    """The story that these words are part of, added if new, and each of its words' onsets.

    The test over words must know who heard the same words. Add the longest lists first.
    """
    texts = [word.text for word in words]
    for name, story in stories.items():
        known = [word.text for word in story.words]
        pairs = (
            [(i, i) for i in range(len(texts))]
            if known[: len(texts)] == texts
            else pair_up(texts, known)
        )
        if len(pairs) == len(words) and all(_alike(words[a], story.words[b]) for a, b in pairs):
            placed = {b: onsets[a] for a, b in pairs}
            return name, [placed.get(index, math.nan) for index in range(len(known))]
    name = f"story {len(stories) + 1}"
    stories[name] = Story(words)
    return name, onsets


def _alike(one: Word, other: Word) -> bool:
    """Whether two rows have the same class and predictors. A missing value agrees with any."""
    return one.word_class == other.word_class and not any(
        abs(value - other.values.get(name, math.inf)) > 1e-6 * abs(value)
        for name, value in one.values.items()
    )


def without_columns(words: list[Word], names: tuple[str, ...]) -> list[Word]:
    return [replace(w, values={n: x for n, x in w.values.items() if n not in names}) for w in words]


def read_lab_ica(recording: Path, named: Path | None = None) -> LabIca | None:
    """An MNE ICA with its excluded components: the one named, or the recording's `-ica.fif`."""
    stem = recording.stem.removesuffix("_eeg").removesuffix("_raw").removesuffix("-raw")
    beside = (recording.with_name(f"{stem}{mark}ica.fif") for mark in "-_")
    if not (path := require_file(named) if named else next(filter(Path.is_file, beside), None)):
        return None
    with mne.use_log_level("error"):
        try:
            ica = mne.preprocessing.read_ica(path)
        except (ValueError, AttributeError) as error:
            raise InputError(f"{path} is not an MNE ICA: {error}") from None
        # Applying it is affine, so what it does to zeros is taken off.
        probe = 1e-5 * np.eye(len(ica.ch_names), len(ica.ch_names) + 1)
        applied = ica.apply(mne.io.RawArray(probe, ica.info)).get_data()
    matrix = (applied[:, :-1] - applied[:, -1:]) / 1e-5
    return LabIca(ica.ch_names, matrix, len(ica.exclude), bool(ica.info["custom_ref_applied"]))
