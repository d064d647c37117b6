"""The batch node that fits one participant's overlap-corrected responses, for chosen effects."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from parsewave.eeg.preparation import Cleaning
from parsewave.eeg.settings import EegSettings, EpochSettings
from parsewave.io.audio import AudioFile
from parsewave.io.cleaning_file import read_cleanings
from parsewave.io.run import power_of
from parsewave.io.studies.study import Participant, Run, Story
from parsewave.nodes.batch.cache import Stored
from parsewave.nodes.batch.listener import word_test_step
from parsewave.nodes.batch.run_reader import RunReader
from parsewave.speech.lexicon import CONTENT, FUNCTION
from parsewave.stats.overlap import OverlapModel
from parsewave.stats.terms import Term

_CLASSES = (CONTENT, FUNCTION)


@dataclass(frozen=True)
class OverlapJob:
    participant: Participant
    stories: dict[str, Story]
    wanted: list[tuple[str, Term, str]]
    """Word class, term, and the condition whose runs are used (empty for all)."""
    eeg: EegSettings
    window: EpochSettings
    envelope: bool
    cleaning_file: Path
    stored: Stored
    """Gets `CLASS/TERM/CONDITION` as (times, channels), and `times`."""


class _Run(NamedTuple):
    story: Story
    condition: str
    eeg: np.ndarray
    """(samples, channels), decimated; NaN where it is masked."""
    events: np.ndarray
    """(story's words,) their samples; NaN if unknown."""
    sound: list[np.ndarray]
    rate: float


def run_overlap_job(job: OverlapJob) -> None:
    pairs = zip(job.participant.runs, read_cleanings(job.cleaning_file), strict=True)
    runs = [_read_run(job, run, cleaning) for run, cleaning in pairs]
    rate = runs[0].rate
    times, baseline = job.window.times(rate), job.window.baseline_slice(rate)
    arrays = {"times": times}
    sharing: dict[tuple[str, ...], list[tuple[str, Term]]] = {}
    for word_class, term, condition in job.wanted:
        sharing.setdefault((condition, *term.controls), []).append((word_class, term))
    for (condition, *controls), terms in sharing.items():
        if not (chosen := [run for run in runs if condition in ("", run.condition)]):
            continue
        designs = [
            np.column_stack([_impulses(run, [None, *controls]), *run.sound]) for run in chosen
        ]
        model = OverlapModel(
            designs, [run.eeg for run in chosen], np.round(times * rate).astype(int)
        )
        for word_class, term in terms:
            waves = model.response([_impulses(run, [term.target]) for run in chosen])
            wave = waves[_CLASSES.index(word_class)]
            level = wave[baseline].mean(axis=0) if baseline else 0.0
            arrays[f"{word_class}/{term.name}/{condition}"] = wave - level
    job.stored.write(arrays)


def _read_run(job: OverlapJob, run: Run, cleaning: Cleaning) -> _Run:
    story = job.stories[run.story]
    reader = RunReader(run, story, job.eeg, cleaning)
    step = word_test_step(reader.layout.sfreq, job.eeg)
    rate = reader.layout.sfreq / step
    eeg, events = _continuous(reader, job.window, step), np.round(reader.onsets * rate)
    before, after = round(job.window.tmin * rate), round(job.window.tmax * rate)
    for event in (int(events[index]) for index in run.rejected if events[index] >= 0):
        eeg[max(event + before, 0) : event + after] = np.nan
    sound = [_envelope(story, reader.onsets, rate, len(eeg))] if job.envelope else []
    return _Run(story, run.condition, eeg, events, sound, rate)


def _continuous(reader: RunReader, window: EpochSettings, step: int) -> np.ndarray:
    """(samples, channels), decimated. It is tiled with epochs, and rejected ones are NaN."""
    sfreq, length = (
        reader.layout.sfreq,
        round((window.tmax - window.tmin) * reader.layout.sfreq / step),
    )
    tile = EpochSettings(tmin=0, tmax=min((length * step - 1) / sfreq, 10), baseline="none")
    length = -(-len(tile.times(sfreq)) // step)
    n_tiles = round(reader.recording.duration * sfreq) // (length * step)
    eeg = np.full((n_tiles, length, len(reader.cleaning.fitted)), np.nan)
    for rows, epoch in zip(
        eeg, reader.epochs(np.arange(n_tiles) * length * step / sfreq, tile), strict=True
    ):
        if epoch.data is not None:
            rows[:] = epoch.data[:, ::step].T
    return eeg.reshape(-1, eeg.shape[2])


def _impulses(run: _Run, names: list[str | None]) -> np.ndarray:
    """(samples, classes * names): centred predictors at each class's onsets. None stands for 1."""
    words, designs = run.story.words, []
    values = np.array([[word.values[name] if name else 1.0 for name in names] for word in words])
    for word_class in _CLASSES:
        rows = np.array([word.word_class == word_class for word in words])
        rows &= (run.events >= 0) & (run.events < len(run.eeg))
        known = np.isfinite(values[rows])
        means = np.nansum(values[rows], axis=0) / np.maximum(known.sum(axis=0), 1)
        centred = np.where(known, values[rows] - means * [bool(name) for name in names], 0.0)
        designs.append(np.zeros((len(run.eeg), len(names))))
        np.add.at(designs[-1], run.events[rows].astype(int), centred)
    return np.hstack(designs)


def _envelope(story: Story, onsets: np.ndarray, rate: float, n_samples: int) -> np.ndarray:
    """(samples,) the sound's root mean square, each audio file placed where its segment began."""
    envelope = np.zeros(n_samples)
    for segment, pairs in groupby(
        zip(story.words, onsets, strict=True), lambda pair: pair[0].segment
    ):
        start = np.fmax.reduce([onset - word.onset for word, onset in pairs])
        if (path := story.run.audio_of(segment)) and np.isfinite(start):
            own = power_of(AudioFile(path)).envelope(
                np.arange(n_samples + 1) / rate - start - 0.5 / rate
            )
            envelope = np.maximum(envelope, own)
    return envelope
