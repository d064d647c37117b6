"""Writes a simulated study with known effects, in BIDS or in the Alice release's layout."""

import json
import math
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from parsewave.eeg import simulation
from parsewave.eeg.channels import fit_sphere
from parsewave.eeg.simulation_settings import SimulationSettings
from parsewave.errors import InputError
from parsewave.io.files import require_new
from parsewave.io.montage import ALICE_MONTAGE, STANDARD_MONTAGE, montage_positions
from parsewave.io.run import share_one_clock
from parsewave.io.studies import alice
from parsewave.io.studies.stories import read_story, without_columns
from parsewave.io.studies.study import StudySettings
from parsewave.io.studies.writing import write_alice_listener, write_bids_listener, write_bids_root
from parsewave.nodes.batch.workers import Workers
from parsewave.pipelines.config import Config, load_config
from parsewave.pipelines.metrics import measure
from parsewave.pipelines.study import SIMULATION_FILE
from parsewave.speech.lexicon import CONTENT
from parsewave.speech.words import Word

_RESPONSES = {
    "early_frontal": simulation.EARLY_FRONTAL,
    "late_posterior": simulation.LATE_POSTERIOR,
}
_LEAD_SECONDS, _PAUSE_SECONDS = 4.0, 1.0
_BY_THE_EYE = (0.3, 1.0, -0.1)


@dataclass(frozen=True)
class _Job:
    name: str
    number: int
    words: list[Word]
    metrics: tuple[str, ...]
    """The words' columns that the study's files leave for `analyze` to compute."""
    starts: dict[str, float]
    """When each segment's sound begins, in seconds from the first sample."""
    settings: SimulationSettings
    is_alice: bool
    out: Path


def simulate_study(
    config: Config, layout: str, out: Path, n_jobs: int | None = None
) -> Iterator[str]:
    """Yields each participant's name once they are written."""
    if layout not in ("bids", "alice"):
        raise InputError(f"--layout must be bids or alice, not '{layout}'.")
    require_new(out)
    settings, run = config.simulation, config.run
    if layout == "alice":
        if not run.words or run.words.name != alice.TABLE:
            raise InputError(f"The Alice layout needs --words with the release's {alice.TABLE}.")
        given = alice.story_from_table(run.words.parent, run.text).words
        listeners = _alice_listeners(run.words.parent, given, settings.participants, config.study)
    else:
        given = read_story(
            run if run.names_files else load_config("demo").run,
            config.language,
        ).words
        given = [word for word in given if not math.isnan(word.onset)]
        listeners = {
            f"sub-{n:02}": _evenly_placed(given) for n in range(1, settings.participants + 1)
        }
    needs_parser = any(effect.target not in given[0].values for effect in settings.effects)
    parser = config.parser if needs_parser else config.parser.model_copy(update={"models": []})
    words = measure(given, parser, config.language, n_jobs)
    for effect in settings.effects:
        if effect.target not in words[0].values:
            raise InputError(
                f"Cannot plant an effect of '{effect.target}'. There are: "
                f"{', '.join(words[0].values)}."
            )

    out.mkdir(parents=True, exist_ok=True)
    truth = {"note": "All EEG in this study is simulated.", **settings.model_dump(mode="json")}
    (out / SIMULATION_FILE).write_text(json.dumps(truth, indent=2), "utf-8")
    if layout == "alice":
        for source, name in ((run.words, alice.TABLE), (run.text, "chapter1.txt")):
            if source:
                shutil.copyfile(source, out / name)
    else:
        write_bids_root(out, list(listeners))
    metrics = tuple(
        name for name in words[0].values if name not in (*given[0].values, "parse_sentence")
    )
    jobs = [
        _Job(name, n, words, metrics, listeners[name], settings, layout == "alice", out.resolve())
        for n, name in enumerate(listeners)
    ]
    yield from Workers(n_jobs).map(_write_listener, jobs)


def _evenly_placed(words: list[Word]) -> dict[str, float]:
    ends = {word.segment: word.onset + _PAUSE_SECONDS for word in words}
    if share_one_clock([[word for word in words if word.segment == name] for name in ends]):
        return dict.fromkeys(ends, _LEAD_SECONDS)
    return dict(zip(ends, _LEAD_SECONDS + np.cumsum([0, *ends.values()])[:-1], strict=True))


def _alice_listeners(
    release: Path, words: list[Word], count: int, chosen: StudySettings
) -> dict[str, dict[str, float]]:
    """The paper's listeners, with their real timings where the release's proc files are there."""
    study = load_config("alice").study
    names = [
        name
        for name in (f"S{number:02}" for number in range(1, 50))
        if study.admits(name) and chosen.admits(name)
    ]
    if count > len(names):
        raise InputError(f"The Alice layout has room for {len(names)} participants.")
    listeners = dict.fromkeys(names[:count], _evenly_placed(words))
    for name in listeners:
        if (path := release / "proc" / f"{name}.mat").is_file():
            proc = loadmat(path, simplify_cells=True)["proc"]
            listeners[name] = alice.segment_starts(words, alice.proc_times(proc))
    return listeners


def _write_listener(job: _Job) -> str:
    sfreq = float(alice.SFREQ) if job.is_alice else job.settings.sfreq
    names = [str(number) for number in range(1, 62)] if job.is_alice else simulation.CAP_61
    scalp = montage_positions(ALICE_MONTAGE if job.is_alice else STANDARD_MONTAGE, names)
    centre = fit_sphere(scalp)
    eye = centre + np.linalg.norm(scalp[0] - centre) * np.divide(
        _BY_THE_EYE, np.linalg.norm(_BY_THE_EYE)
    )
    data = _listener_eeg(job, np.vstack([scalp, eye]), sfreq)
    if job.is_alice:
        write_alice_listener(job.out, job.name, data, names, job.starts)
    else:
        placed = [
            replace(word, onset=job.starts[word.segment] + word.onset, offset=math.nan)
            for word in without_columns(job.words, job.metrics)
        ]
        write_bids_listener(job.out, job.name, data, names, sfreq, placed)
    return job.name


def _listener_eeg(job: _Job, positions: np.ndarray, sfreq: float) -> np.ndarray:
    settings, words = job.settings, job.words
    rng = np.random.default_rng([settings.seed, 1 + job.number])
    onsets = np.array([job.starts.get(word.segment, math.nan) + word.onset for word in words])
    heard = np.isfinite(onsets)
    samples = np.round(onsets[heard] * sfreq).astype(int)
    data = simulation.background(
        positions, samples.max() + round(_LEAD_SECONDS * sfreq), sfreq, rng
    )
    if share := settings.story_locked:
        data *= math.sqrt(1 - share)
        for number, (segment, start) in enumerate(_spans(words)):
            if segment in job.starts:
                first = max(round((job.starts[segment] + start[0]) * sfreq), 0)
                length = round((start[1] - start[0]) * sfreq)
                shared = simulation.background(
                    positions, length, sfreq, np.random.default_rng([settings.seed, 0, number])
                )
                data[:, first : first + length] += math.sqrt(share) * shared
    if settings.blinks:
        simulation.add_blinks(data, positions, sfreq, rng)
    simulation.plant(
        data, positions, sfreq, simulation.AUDITORY_N1, samples, np.full(len(samples), -2e-6)
    )
    is_content = np.array([word.word_class == CONTENT for word in words])
    for effect in settings.effects:
        values = np.where(is_content, [word.values[effect.target] for word in words], np.nan)
        scores = np.nan_to_num((values - np.nanmean(values)) / np.nanstd(values))
        size = effect.volts_per_sd * rng.normal(1, settings.between_participants)
        simulation.plant(
            data, positions, sfreq, _RESPONSES[effect.response], samples, size * scores[heard]
        )
    return data


def _spans(words: list[Word]) -> list[tuple[str, tuple[float, float]]]:
    """Each segment, from its first word to a second after its last."""
    firsts = {word.segment: word.onset for word in reversed(words)}
    lasts = {word.segment: word.onset for word in words}
    return [(name, (firsts[name], last + _PAUSE_SECONDS)) for name, last in lasts.items()]
