"""A study made of session records, one per participant."""

import json
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from parsewave.errors import InputError
from parsewave.io.cleaning_file import read_cleanings
from parsewave.io.files import read_text
from parsewave.io.recording_files import open_recording
from parsewave.io.session import FORMAT_VERSION
from parsewave.io.studies.stories import pool_story
from parsewave.io.studies.study import Run, Study
from parsewave.io.tables import Table
from parsewave.io.word_files import read_word_file
from parsewave.io.word_table import words_from_table
from parsewave.status import Status


def find_records(folder: Path) -> list[Path]:
    candidates = [folder, *sorted(folder.glob("*"))]
    return [path for path in candidates if (path / "journal").is_dir()]


def is_finished(record: Path) -> bool:
    return (record / "session.json").is_file() and (record / "eeg_raw.fif").is_file()


def read_description(record: Path) -> dict[str, Any]:
    try:
        description: dict[str, Any] = json.loads(read_text(record / "session.json"))
    except json.JSONDecodeError as error:
        raise InputError(f"{record / 'session.json'} is damaged: {error}") from None
    if description.get("format", math.inf) > FORMAT_VERSION:
        raise InputError(f"The record in {record} needs a newer parsewave.")
    return description


def read_recorded_study(folder: Path, eeg_settings: dict[str, Any], language: str) -> Study:
    """A session's own cleaning is used again unless the EEG settings differ from its own."""
    study = Study()
    for record in sorted(find_records(folder), key=lambda path: -_size(path / "words.csv")):
        participant = study.participant(record.resolve().name)
        if not is_finished(record):
            participant.problem = f"Its record is unfinished. Run `parsewave resume {record}`."
            continue
        try:
            description, table = (
                read_description(record),
                _counted(read_word_file(record / "words.csv")),
            )
            sfreq = open_recording(record / "eeg_raw.fif").sfreq
            # The sample has the live clock's correction in it; a word outside has no sample.
            times = zip(table.numbers("sample"), table.numbers("onset"), strict=True)
            onsets = [onset if math.isnan(sample) else sample / sfreq for sample, onset in times]
            onsets = [
                math.nan if s == Status.PAUSED else t
                for t, s in zip(onsets, table.columns["status"], strict=True)
            ]
            story, onsets = pool_story(study.stories, words_from_table(table, language), onsets)
            own = description["config"]["eeg"]
            is_same = own | {"bads": []} == eeg_settings
            cleaning = read_cleanings(record / "cleaning.safetensors")[0] if is_same else None
        except (InputError, OSError) as error:
            participant.problem = str(error)
            continue
        run = Run(record / "eeg_raw.fif", story, onsets=onsets, cleaning=cleaning)
        participant.runs.append(run)
        study.simulated |= description["simulated"]
        study.metric_columns = study.metric_columns or description["metric_columns"]
    study.participants.sort(key=lambda participant: participant.name)
    return study


def _counted(table: Table) -> Table:
    """Without the hearings of a segment that a later one replaced."""
    rows = [row for row, status in enumerate(table.columns["status"]) if status != Status.RESTARTED]
    columns = {name: [cells[row] for row in rows] for name, cells in table.columns.items()}
    return replace(table, columns=columns, lines=[table.lines[row] for row in rows])


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0
