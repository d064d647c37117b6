"""A BIDS study. Words come from the config, or from a `word` column in each run's events."""

import re
from collections.abc import Mapping
from pathlib import Path

from parsewave.errors import InputError
from parsewave.io.run_description import RunSettings
from parsewave.io.studies.listing import PARTICIPANT_KEYS
from parsewave.io.studies.stories import pool_story, read_lab_ica, read_story, without_columns
from parsewave.io.studies.study import Run, Study
from parsewave.io.tables import read_table
from parsewave.io.word_table import read_words
from parsewave.speech.words import Word

_SIGNAL_SUFFIXES = (".xdf", ".vhdr", ".edf", ".bdf", ".set", ".fif")
_EVENT_BOOKKEEPING = ("duration", "value", "response_time")


def bids_recordings(folder: Path, task: str = "") -> list[Path]:
    paths = (*folder.glob("sub-*/eeg/*_eeg.*"), *folder.glob("sub-*/ses-*/eeg/*_eeg.*"))
    signals = sorted(path for path in paths if path.suffix.lower() in _SIGNAL_SUFFIXES)
    return [path for path in signals if task in ("", entity(path, "task"))]


def entity(path: Path, key: str) -> str:
    return match[1] if (match := re.search(rf"(?:^|_){key}-([^_]+)", path.name)) else ""


def events_of(recording: Path) -> Path:
    return recording.with_name(recording.stem.removesuffix("eeg") + "events.tsv")


def read_bids_study(
    folder: Path,
    task: str,
    default: RunSettings,
    stories: Mapping[str, RunSettings],
    language: str,
    streamed: bool,
) -> Study:
    """A run's condition is its task, or its session if the study has one task only."""
    study, recordings = Study(), bids_recordings(folder, task)
    varies = "task" if len({entity(path, "task") for path in recordings}) > 1 else "ses"
    heard: dict[Path, list[Word]] = {}
    timed: dict[Path, tuple[str, list[float] | None]] = {}
    for path in recordings:
        participant, name = study.participant(f"sub-{entity(path, 'sub')}"), entity(path, "task")
        run = stories.get(name, default)
        if run.names_files or streamed:
            name = name if name in stories else "story"
            if name not in study.stories and not streamed:
                study.stories[name] = read_story(run, language)
            timed[path] = name, None
            continue
        try:
            words = read_words(events_of(path), language, run.text)
            heard[path] = without_columns(words, _EVENT_BOOKKEEPING)
        except InputError as error:
            participant.problem = f"{error} Set run.words, or choose the task with study.task."
    for path, words in sorted(heard.items(), key=lambda item: -len(item[1])):
        onsets = [word.onset + stories.get(entity(path, "task"), default).delay for word in words]
        timed[path] = pool_story(study.stories, words, onsets)

    for path, (story, placed) in sorted(timed.items()):
        participant = study.participant(f"sub-{entity(path, 'sub')}")
        try:
            ica = read_lab_ica(path)
            participant.runs.append(Run(path, story, entity(path, varies), onsets=placed, ica=ica))
        except InputError as error:
            participant.problem = str(error)
    if (folder / "participants.tsv").is_file():
        table = read_table(folder / "participants.tsv", PARTICIPANT_KEYS)
        if group := table.find(["group"]):
            names = table.columns[str(table.find(PARTICIPANT_KEYS))]
            groups = dict(zip(names, table.columns[group], strict=True))
            for participant in study.participants:
                participant.group = groups.get(participant.name, "")
    return study
