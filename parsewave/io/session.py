"""One listener's results, and the files of a session record that hold them."""

import copy
import json
import math
import platform
from collections import Counter
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mne
import numpy as np

from parsewave import __version__
from parsewave.eeg.channels import Layout
from parsewave.eeg.preparation import Cleaning
from parsewave.eeg.quality import Finding
from parsewave.io.cleaning_file import write_cleanings
from parsewave.io.montage import info_of
from parsewave.io.tables import write_table
from parsewave.io.word_table import word_columns
from parsewave.speech.lexicon import CONTENT
from parsewave.speech.words import Word
from parsewave.stats.monitor import Watched
from parsewave.stats.terms import Fit, Term

FORMAT_VERSION = 2
RESULT_FILES = (
    "words.csv",
    "betas-ave.fif",
    "stderr-ave.fif",
    "cleaning.safetensors",
    "session.json",
    "report.html",
)
_LIBRARIES = ("numpy", "scipy", "numba", "mne", "mne-lsl", "pocketsphinx", "wordfreq")


def failure_text(node: str, reason: str) -> str:
    return reason if node == "record" else f"The {node} node failed: {reason}"


def fit_name(word_class: str, term: str) -> str:
    return term if word_class == CONTENT else f"{word_class}/{term}"


@dataclass(frozen=True)
class Course:
    """How a live or replayed session went. Times are seconds from its first sample."""

    measured_sfreq: float
    jitter: float
    gaps: list[list[float]]
    findings: list[Finding]
    notices: list[tuple[float, str]]
    restarts: dict[str, int]
    n_refused: int
    watched: list[Watched]
    eeg_latencies: list[float]
    word_latencies: list[float]
    """From a word's arrival to its metrics, less the search."""

    def latencies_ms(self) -> dict[str, dict[str, float]]:
        kinds = {
            "eeg_to_coefficients_ms": self.eeg_latencies,
            "word_to_metrics_less_search_ms": self.word_latencies,
        }
        return {name: _summary(seconds) for name, seconds in kinds.items()}

    def described(self) -> dict[str, Any]:
        return {
            "timing": {
                "measured_sfreq": self.measured_sfreq,
                "jitter": self.jitter,
                "gaps": self.gaps,
            },
            "checks": [vars(finding) for finding in self.findings],
            "notices": [
                {"time": None if math.isnan(time) else time, "text": text}
                for time, text in self.notices
            ],
            "restarts": self.restarts,
            "refused_messages": self.n_refused,
            "monitor": [vars(pair) | {"fired": pair.fired} for pair in self.watched],
            "latencies": self.latencies_ms(),
        }


def _summary(seconds: list[float]) -> dict[str, float]:
    if not seconds:
        return {"words": 0}
    median, p99, longest = 1000 * np.percentile(seconds, [50, 99, 100])
    return {"words": len(seconds), "median": median, "p99": p99, "max": longest}


@dataclass(frozen=True)
class Session:
    config: dict[str, Any]
    source: str
    simulated: bool
    layout: Layout
    """The fitted channels."""
    regions: dict[str, np.ndarray]
    times: np.ndarray
    words: list[Word]
    onsets: list[float]
    """Seconds from the recording's first sample."""
    samples: list[int | None]
    statuses: list[str]
    over_limit: Counter[str]
    """For each channel, the rejected epochs in which it was the worst."""
    terms: list[Term]
    fits: dict[str, Fit]
    """By `fit_name`. Outputs are (channels + regions, times), flattened."""
    cleanings: list[Cleaning]
    """One per run."""
    model_hashes: dict[str, str]
    metric_columns: list[list[str]]
    course: Course | None = None
    failures: dict[str, str] = field(default_factory=dict)
    interrupted: bool = False

    def waves(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """A fit's coefficients and standard errors, as (channels + regions, times)."""
        fit, shape = self.fits[name], (-1, len(self.times))
        assert fit.beta is not None
        assert fit.stderr is not None
        return fit.beta.reshape(shape), fit.stderr.reshape(shape)

    @property
    def fitted(self) -> list[str]:
        return [name for name, fit in self.fits.items() if fit.beta is not None]


def write_results(session: Session, out: Path) -> None:
    write_table(out / "words.csv", word_table(session))
    _write_evokeds(session, out)
    write_cleanings(out / "cleaning.safetensors", session.cleanings)
    controls = {term.name: term.controls for term in session.terms}
    description = {
        "format": FORMAT_VERSION,
        "source": session.source,
        "simulated": session.simulated,
        "ended": "failed"
        if session.failures
        else "interrupted"
        if session.interrupted
        else "complete",
        "failures": session.failures,
        "config": session.config,
        "versions": {"parsewave": __version__, "python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
        "model_hashes": session.model_hashes,
        "metric_columns": session.metric_columns,
        "counts": {"words": len(session.words), **Counter(session.statuses)},
        "cleaning": [{"bads": c.bads, "ica_components": c.n_components} for c in session.cleanings],
        "controls": controls,
        "fits": {
            name: {"words": fit.n_words, "problem": fit.problem, "dropped": fit.dropped_controls}
            for name, fit in session.fits.items()
        },
    } | (session.course.described() if session.course else {})
    (out / "session.json").write_text(json.dumps(description, indent=2), "utf-8")


def word_table(session: Session) -> dict[str, list]:
    """The columns of `words.csv`."""
    described = word_columns(session.words)
    described.pop("offset", None)
    columns: dict[str, list] = {
        "word": described.pop("word"),
        "onset": [round(onset, 6) for onset in session.onsets],
        "sample": [math.nan if sample is None else sample for sample in session.samples],
        "word_class": described.pop("word_class"),
        "status": session.statuses,
        "segment_onset": described.pop("onset", [math.nan] * len(session.words)),
    }
    return columns | described


def _write_evokeds(session: Session, out: Path) -> None:
    info, n_channels = info_of(session.layout), len(session.layout.ch_names)
    with info._unlock():  # MNE has no public way to say that data came filtered
        info["highpass"] = session.config["eeg"]["l_freq"]
        info["lowpass"] = session.config["eeg"]["h_freq"] or info["lowpass"]
    info["description"] = "From simulated EEG" if session.simulated else None
    blank = np.zeros((n_channels, len(session.times)))
    template = mne.EvokedArray(blank, info, session.times[0], verbose="error")
    for part, file in enumerate(("betas-ave.fif", "stderr-ave.fif")):
        # Shallow copies share the Info, which MNE would otherwise copy for each of hundreds.
        evokeds = [copy.copy(template) for _ in session.fitted]
        for evoked, name in zip(evokeds, session.fitted, strict=True):
            evoked.data = session.waves(name)[part][:n_channels]
            evoked.comment, evoked.nave = name, session.fits[name].n_words
        if evokeds:
            mne.write_evokeds(out / file, evokeds, overwrite=True, verbose="error")
