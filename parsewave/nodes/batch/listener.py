"""The batch node that fits one participant: all runs and all targets in one pass over the EEG."""

import logging
import math
import zlib
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import mne
import numpy as np

from parsewave.eeg.channels import Layout, channel_key, region_weights, window_regions
from parsewave.eeg.epochs import Epoch
from parsewave.eeg.settings import EegSettings, EpochSettings
from parsewave.errors import InputError, ParsewaveError
from parsewave.io.montage import info_of
from parsewave.io.session import Session, fit_name, word_table, write_results
from parsewave.io.studies.study import Participant, Run, Story
from parsewave.nodes.batch.cache import Stored
from parsewave.nodes.batch.run_reader import RunReader
from parsewave.report.session import write_report
from parsewave.speech.lexicon import CONTENT, FUNCTION
from parsewave.speech.words import Word
from parsewave.stats.group_settings import ClusterSettings, RoiSettings
from parsewave.stats.terms import Term
from parsewave.stats.word_fits import WordFits
from parsewave.status import Status

_WORDS_PER_STEP = 48
_N_FIGURES = 2
SHUFFLED = "shuffled "


def in_condition(name: str, condition: str) -> str:
    return f"{name} in {condition}" if condition else name


def word_test_step(sfreq: float, settings: EegSettings) -> int:
    """Every how many samples the single words' EEG is kept: 2.5 times the low-pass is enough."""
    return max(int(sfreq / (2.5 * settings.h_freq)), 1) if settings.h_freq else 1


@dataclass(frozen=True)
class ListenerJob:
    participant: Participant
    stories: dict[str, Story]
    terms: list[Term]
    conditions: list[str]
    """Those that are contrasted, and so get fits of their own."""
    config: dict[str, Any]
    model_hashes: dict[str, str]
    metric_columns: list[list[str]]
    simulated: bool
    folder: Path
    stored: Stored
    """Gets `beta/CLASS/TERM` as (times, channels); and for each run `rows/RUN/CLASS` (the used
    words' places in the story), `eeg/RUN/CLASS` (words, times, channels in µV) and
    `roi/RUN/CLASS` (words, regions in volts)."""


def fit_listener(job: ListenerJob) -> str:
    """Returns what went wrong, or nothing."""
    logging.getLogger("parsewave.io.placement").setLevel(logging.ERROR)  # the report lists these
    try:
        listener = _Listener(job)
        session = listener.fit()
        job.folder.mkdir(parents=True, exist_ok=True)
        write_results(session, job.folder)
        write_report(session, job.folder / "report.html", n_drawn=_N_FIGURES)
        if not any(name in session.fitted for name in listener.tested_fits):
            counts = ", ".join(f"{n} {status}" for status, n in Counter(session.statuses).items())
            raise InputError(f"No target can be fitted. The words: {counts}.")
        listener.store(session)
    except (ParsewaveError, OSError) as error:
        return str(error)
    except Exception as error:  # one participant must not end the study
        return f"Unexpected {error!r}"
    return ""


class _Listener:
    def __init__(self, job: ListenerJob) -> None:
        self._job, config = job, job.config
        self._eeg, self._window = EegSettings(**config["eeg"]), EpochSettings(**config["epochs"])
        self._cluster = ClusterSettings(**config["cluster"])
        runs = job.participant.runs
        self._readers = [RunReader(run, job.stories[run.story], self._eeg) for run in runs]
        self._layout = self._shared_layout()
        self._times = self._window.times(self._layout.sfreq)
        self._regions = region_weights(self._layout, config["regression"]["regions"])
        given = RoiSettings(**config["roi"]).spans()
        self._windows = window_regions(self._layout, self._times, given)

        intercepts = [f"run {number}" for number in range(2, len(runs) + 1)]
        conditions = ["", *(c for c in job.conditions if any(run.condition == c for run in runs))]
        self._terms = [
            Term(
                in_condition(term.name, condition),
                in_condition(term.target, condition),
                intercepts + term.controls,
            )
            for condition in conditions
            for term in job.terms
        ]
        self.tested_fits = [
            fit_name(c, t.name) for c in self._cluster.word_classes for t in job.terms
        ]
        nulls = [
            Term(
                SHUFFLED + t.name,
                SHUFFLED + t.target,
                intercepts + [SHUFFLED + c for c in t.controls],
            )
            for t in job.terms
            if self._cluster.against == "shuffled"
        ]
        self._fits = WordFits(
            self._terms + nulls, np.array(list(self._regions.values())), len(self._times)
        )
        self._arrays: dict[str, np.ndarray] = {}
        self._saved_epochs: list[np.ndarray] = []

    def _shared_layout(self) -> Layout:
        first, *others = self._readers
        if any(reader.layout.sfreq != first.layout.sfreq for reader in others):
            raise InputError("The runs differ in sampling rate.")
        names = [
            n for n in first.fitted_names if all(n in reader.fitted_names for reader in others)
        ]
        if not names:
            raise InputError("The runs have no good channel in common.")
        for reader in self._readers:
            reader.keep_channels(names)
        return replace(first.layout.subset(first.cleaning.fitted), bads=[])

    def fit(self) -> Session:
        job, runs = self._job, self._job.participant.runs
        words: list[Word] = []
        epochs: list[Epoch] = []
        for number, run in enumerate(runs):
            own = job.stories[run.story].words
            epochs += self._fit_run(number, run, own)
            words += (
                [replace(w, values=w.values | {"run": number + 1}) for w in own]
                if len(runs) > 1
                else own
            )
        self._all_fits = {
            fit_name(word_class, name): fit
            for word_class in (CONTENT, FUNCTION)
            for name, fit in self._fits.fits(word_class).items()
        }
        names = [fit_name(c, term.name) for c in (CONTENT, FUNCTION) for term in self._terms]
        worst = (epoch.worst_channel for epoch in epochs)
        return Session(
            config=job.config,
            source=", ".join(str(run.recording) for run in runs),
            simulated=job.simulated,
            layout=self._layout,
            regions=self._regions,
            times=self._times,
            words=words,
            onsets=np.concatenate([reader.onsets for reader in self._readers]).tolist(),
            samples=[epoch.sample for epoch in epochs],
            statuses=[epoch.status.value for epoch in epochs],
            over_limit=Counter(
                self._layout.ch_names[index] for index in worst if index is not None
            ),
            terms=self._terms,
            fits={name: self._all_fits[name] for name in names},
            cleanings=[reader.cleaning for reader in self._readers],
            model_hashes=job.model_hashes,
            metric_columns=job.metric_columns,
        )

    def _fit_run(self, number: int, run: Run, words: list[Word]) -> list[Epoch]:
        """Each word's outcome, without its data."""
        onsets, rows = self._readers[number].onsets, self._design_rows(number, run, words)
        unplaced = Status.NO_MARKER if run.onsets is None else Status.NO_ONSET
        outcomes = [Epoch(Status.NO_ONSET if math.isnan(w.onset) else unplaced) for w in words]
        order = np.argsort(onsets, kind="stable")[: np.isfinite(onsets).sum()].tolist()
        step = word_test_step(self._layout.sfreq, self._eeg)
        kept: dict[str, list[tuple[int, np.ndarray, list[float]]]] = {
            c: [] for c in self._cluster.word_classes
        }
        waiting: dict[str, list[tuple[Word, np.ndarray]]] = {CONTENT: [], FUNCTION: []}
        saved: dict[int, np.ndarray] = {}
        for index, epoch in zip(
            order, self._readers[number].epochs(onsets[order], self._window), strict=True
        ):
            word, status = rows[index], epoch.status
            if index in run.rejected and epoch.sample is not None:
                status = Status.LAB_REJECTED
            elif epoch.data is not None and not self._fits.can_use(word):
                status = Status.MISSING_PREDICTOR
            elif (data := epoch.data) is not None:
                waiting[word.word_class].append((word, data))
                if len(waiting[word.word_class]) == _WORDS_PER_STEP:
                    self._flush(waiting[word.word_class])
                if word.word_class in kept:
                    means = [
                        weights @ data[:, span].mean(axis=1)
                        for weights, span in self._windows.values()
                    ]
                    small = np.clip(1e6 * data[:, ::step].T, -6e4, 6e4).astype(np.float16)
                    kept[word.word_class].append((index, small, means))
                if self._job.config["study"]["save_epochs"]:
                    saved[index] = data.astype(np.float32)
            outcomes[index] = epoch._replace(status=status, data=None)
        for batch in waiting.values():
            self._flush(batch)
        self._saved_epochs += [saved[index] for index in sorted(saved)]
        for word_class, entries in kept.items():
            for position, name in enumerate(("rows", "eeg", "roi")):
                self._arrays[f"{name}/{number}/{word_class}"] = np.array(
                    [entry[position] for entry in entries]
                )
        return outcomes

    def _flush(self, batch: list[tuple[Word, np.ndarray]]) -> None:
        if batch:
            self._fits.step([word for word, _ in batch], np.stack([data for _, data in batch]))
            batch.clear()

    def _design_rows(self, number: int, run: Run, words: list[Word]) -> list[Word]:
        """The words with the run's intercept, its condition's targets, and the null model's row."""
        n_runs, job = len(self._readers), self._job
        intercepts = {f"run {other + 1}": float(other == number) for other in range(1, n_runs)}
        targets = [term.target for term in job.terms if run.condition in job.conditions]
        extras = [
            intercepts
            | {in_condition(t, run.condition): w.values.get(t, math.nan) for t in targets}
            for w in words
        ]
        if self._cluster.against == "shuffled":
            rng = np.random.default_rng(
                [self._cluster.seed, zlib.crc32(job.participant.name.encode()), number]
            )
            for word_class in (CONTENT, FUNCTION):
                members = [
                    index for index, word in enumerate(words) if word.word_class == word_class
                ]
                for index, other in zip(members, rng.permutation(members), strict=True):
                    extras[index] |= {SHUFFLED + name: x for name, x in words[other].values.items()}
        return [
            replace(word, values=word.values | extra)
            for word, extra in zip(words, extras, strict=True)
        ]

    def store(self, session: Session) -> None:
        n_channels, shape = len(self._layout.ch_names), (-1, len(self._times))
        for word_class in self._cluster.word_classes:
            for term in self._fits.terms:
                if (beta := self._all_fits[fit_name(word_class, term.name)].beta) is not None:
                    channels = beta.reshape(shape)[:n_channels]
                    self._arrays[f"beta/{word_class}/{term.name}"] = channels.T.astype(np.float32)
        if self._saved_epochs:
            _write_epochs(self._job.folder / "words-epo.fif", session, np.array(self._saved_epochs))
        note = {
            "sfreq": self._layout.sfreq,
            "ch_names": self._layout.ch_names,
            "channel_keys": [channel_key(name) for name in self._layout.ch_names],
            "arrays": list(self._arrays),
            "regions": {
                name: np.array(self._layout.ch_names)[w > 0].tolist()
                for name, (w, _) in self._windows.items()
            },
            "windows": {
                name: self._times[span][[0, -1]].tolist()
                for name, (_, span) in self._windows.items()
            },
            "counts": Counter(session.statuses),
            "bads": {name: why for c in session.cleanings for name, why in c.bads.items()},
            "components": sum(cleaning.n_components for cleaning in session.cleanings),
            "problems": {name: fit.problem for name, fit in session.fits.items() if fit.problem},
            "dropped": sorted(
                {c for t in self.tested_fits for c in session.fits[t].dropped_controls}
            ),
        }
        self._job.stored.write(self._arrays | {"positions": self._layout.positions}, note)


def _write_epochs(path: Path, session: Session, data: np.ndarray) -> None:
    import pandas as pd

    metadata = pd.DataFrame(word_table(session)).query("status == 'used'").reset_index(drop=True)
    epochs = mne.EpochsArray(
        data, info_of(session.layout), tmin=session.times[0], metadata=metadata, verbose="error"
    )
    epochs.save(path, overwrite=True, verbose="error")
