"""The batch node that fits one participant's overlap-corrected responses, for chosen effects."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from parsewave.eeg.settings import EegSettings, EpochSettings
from parsewave.io.audio import AudioFile
from parsewave.io.cleaning_file import read_cleanings
from parsewave.io.run import power_of
from parsewave.io.studies.study import Participant, Story
from parsewave.nodes.cache import Stored
from parsewave.nodes.listener import word_test_step
from parsewave.nodes.run_reader import RunReader
from parsewave.speech.lexicon import CONTENT, FUNCTION
from parsewave.stats.overlap import OverlapModel
from parsewave.stats.terms import Term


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


def run_overlap_job(job: OverlapJob) -> None:
    runs = []
    for run, cleaning in zip(job.participant.runs, read_cleanings(job.cleaning_file), strict=True):
        reader = RunReader(run, job.stories[run.story], job.eeg, cleaning)
        step = word_test_step(reader.layout.sfreq, job.eeg)
        rate = reader.layout.sfreq / step
        eeg = _continuous(reader, job.window, step)
        events = np.round(reader.onsets * rate)
        for event in events[[index for index in run.rejected if events[index] >= 0]].astype(int):
            eeg[
                max(event + round(job.window.tmin * rate), 0) : event
                + round(job.window.tmax * rate)
            ] = np.nan
        sound = (
            [_envelope(job.stories[run.story], reader.onsets, rate, len(eeg))]
            if job.envelope
            else []
        )
        runs.append((run, eeg, events, sound))

    times = job.window.times(rate)
    arrays = {"times": times}
    for word_class, term, condition in job.wanted:
        chosen = [entry for entry in runs if condition in ("", entry[0].condition)]
        model = None
        for run, eeg, events, sound in chosen:
            design = np.column_stack(
                [_impulses(job.stories[run.story], term, word_class, events, len(eeg)), *sound]
            )
            model = model or OverlapModel(
                design.shape[1], np.round(times * rate).astype(int), eeg.shape[1]
            )
            model.add(design, eeg)
        if model:
            wave = model.solve()[0]
            if baseline := job.window.baseline_slice(rate):
                wave = wave - wave[baseline].mean(axis=0)
            arrays[f"{word_class}/{term.name}/{condition}"] = wave
    job.stored.write(arrays, list(arrays))


def _continuous(reader: RunReader, window: EpochSettings, step: int) -> np.ndarray:
    """(samples, channels), decimated. It is tiled with epochs, and rejected ones are NaN."""
    sfreq, length = (
        reader.layout.sfreq,
        round((window.tmax - window.tmin) * reader.layout.sfreq / step),
    )
    tile = EpochSettings(tmin=0, tmax=min((length * step - 1) / sfreq, 10), baseline="none")
    length = -(-len(tile.times(sfreq)) // step)
    n_tiles = reader.recording.raw.n_times // (length * step)
    eeg = np.full((n_tiles, length, len(reader.cleaning.fitted)), np.nan)
    for rows, epoch in zip(
        eeg, reader.epochs(np.arange(n_tiles) * length * step / sfreq, tile), strict=True
    ):
        if epoch.data is not None:
            rows[:] = epoch.data[:, ::step].T
    return eeg.reshape(-1, eeg.shape[2])


def _impulses(
    story: Story, term: Term, word_class: str, events: np.ndarray, n_samples: int
) -> np.ndarray:
    """(samples, columns): for each class, the tested one first, the target, the controls and 1."""
    names = [term.target, *term.controls]
    values = np.array([[word.values.get(name, np.nan) for name in names] for word in story.words])
    designs = []
    for name in sorted((CONTENT, FUNCTION), key=lambda name: name != word_class):
        rows = (
            np.array([w.word_class == name for w in story.words])
            & (events >= 0)
            & (events < n_samples)
        )
        centred = (
            np.ma.masked_invalid(values[rows]).anom(axis=0).filled(0)
            if rows.any()
            else values[rows]
        )
        designs.append(np.zeros((n_samples, len(names) + 1)))
        np.add.at(
            designs[-1], events[rows].astype(int), np.column_stack([centred, np.ones(len(centred))])
        )
    return np.hstack(designs)


def _envelope(story: Story, onsets: np.ndarray, rate: float, n_samples: int) -> np.ndarray:
    """(samples,) the sound's root mean square, each audio file placed where its segment began."""
    envelope = np.zeros(n_samples)
    for segment, pairs in groupby(
        zip(story.words, onsets, strict=True), lambda pair: pair[0].segment
    ):
        start = np.fmax.reduce([onset - word.onset for word, onset in pairs])
        if (path := story.audio_of(segment)) and np.isfinite(start):
            own = power_of(AudioFile(path)).envelope(
                np.arange(n_samples + 1) / rate - start - 0.5 / rate
            )
            envelope = np.maximum(envelope, own)
    return envelope
