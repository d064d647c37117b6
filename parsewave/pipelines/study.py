"""Opens a study in any layout, with the config that suits it and its words measured."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from parsewave.errors import InputError
from parsewave.io.studies.alice import is_alice, read_alice_study
from parsewave.io.studies.bids import bids_recordings, read_bids_study
from parsewave.io.studies.listing import read_listed_study
from parsewave.io.studies.records import (
    find_records,
    is_finished,
    read_description,
    read_recorded_study,
)
from parsewave.io.studies.stories import choose_streams
from parsewave.io.studies.study import Story, Study
from parsewave.models.metrics import compute_metrics
from parsewave.nodes.batch.cache import Stored, key_of
from parsewave.pipelines.config import Config, load_config
from parsewave.speech.words import describe_words, require_classes, with_metrics
from parsewave.stats.group_settings import STUDY_THRESHOLD

SIMULATION_FILE = "simulation.json"
_TABLE_NAMES = ("participants.csv", "participants.tsv", "participants.xlsx")
_CLUSTER = {"threshold": STUDY_THRESHOLD}
_CLEANING = {"ocular": "ica", "find_bads": True, "interpolate": True}


def study_config(
    path: Path,
    source: str | Path | None,
    assignments: Iterable[str],
    options: Mapping[str, object] | None = None,
) -> Config:
    """Batch analysis cleans more than a live session can; but records keep their own settings."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    assignments, records = list(assignments), list(filter(is_finished, find_records(path)))
    if records and not source:
        return load_config(None, assignments, options, defaults=_shared_config(records))
    source = source or ("alice" if is_alice(path) else None)
    is_english = load_config(source, assignments, options).language == "en"
    models = ["rnng", "lstm"] if is_english and not records else []
    return load_config(
        source,
        assignments,
        options,
        defaults={"eeg": _CLEANING, "parser": {"models": models}, "cluster": _CLUSTER},
    )


def _shared_config(records: list[Path]) -> dict[str, Any]:
    first, *others = (read_description(record)["config"] for record in records)
    for record, own in zip(records[1:], others, strict=True):
        # Bad channels are each session's own, and are in its cleaning.
        own["eeg"]["bads"] = first["eeg"]["bads"]
        for section in ("language", "eeg", "epochs", "regression"):
            if own[section] != first[section]:
                raise InputError(
                    f"{record} and {records[0]} differ in their {section} settings. "
                    "Give a --config that is to apply to all."
                )
    first["eeg"]["bads"] = []
    return {section: first[section] for section in ("language", "eeg", "epochs", "regression")} | {
        "cluster": _CLUSTER,
        "parser": first["parser"] | {"models": []},  # the metrics are in each words.csv
    }


def read_study(path: Path, config: Config) -> tuple[Study, list[str]]:
    """The study, and the participants whom the config leaves out."""
    tables = (
        [path]
        if path.is_file()
        else [p for p in sorted(path.iterdir()) if p.name.lower() in _TABLE_NAMES]
    )
    streamed = config.streams.has_words
    if find_records(path):
        study = read_recorded_study(path, config.eeg.model_dump(mode="json"), config.language)
    elif is_alice(path):
        study = read_alice_study(path, config.run.text, config.study.alice_as_published)
    elif bids_recordings(path):
        study = read_bids_study(
            path, config.study.task, config.run, config.stories, config.language, streamed
        )
    elif tables:
        study = read_listed_study(tables[0], config.run, config.stories, config.language, streamed)
    else:
        raise InputError(
            f"{path} is not a study. It holds no BIDS recordings, no session records, no Alice "
            "release and no participants.csv."
        )
    study.simulated |= (path / SIMULATION_FILE).is_file()
    excluded = [p.name for p in study.participants if not config.study.admits(p.name)]
    study.participants = [p for p in study.participants if p.name not in excluded]
    if not find_records(path):
        choose_streams(study, config.streams, config.run, config.language)
    if not study.participants:
        raise InputError(
            f"No participant of {path} is left by study.include, study.exclude and study.task."
        )
    names = [participant.name.lower() for participant in study.participants]
    for name in (participant.name for participant in study.participants):
        if not re.fullmatch(r"\w[\w .-]*\w|\w", name) or names.count(name.lower()) > 1:
            raise InputError(
                f"'{name}' cannot name a participant's folder. Use distinct letters and digits."
            )
    return study, excluded


def measured(
    story: Story, config: Config, model_hashes: dict[str, str], cache: Path, n_jobs: int | None
) -> Story:
    """The story with its controls and metrics. Each model's are kept for the next run."""
    words = describe_words(story.words, config.language)
    require_classes(words, config.language)
    reading = [(word.lead, word.reading, word.starts_sentence) for word in words]
    for model, fingerprint in zip(
        dict.fromkeys(config.parser.models), model_hashes.items(), strict=True
    ):
        settings = config.parser.model_copy(update={"models": [model]})
        key = key_of(reading, fingerprint, settings.k, settings.fast_track)
        if not (stored := Stored(cache / f"metrics-{key[:16]}.safetensors", key)).is_current():
            rows = list(compute_metrics(words, settings, config.language, n_jobs))
            stored.write({"values": np.array([list(row.values()) for row in rows])}, list(rows[0]))
        names = stored.note()
        words = [
            with_metrics(word, dict(zip(names, values, strict=True)))
            for word, values in zip(words, stored["values"].tolist(), strict=True)
        ]
    return replace(story, words=words)
