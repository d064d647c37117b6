"""A study given as a table with a row per run."""

from collections.abc import Mapping
from pathlib import Path

from parsewave.errors import InputError, spelling_hint
from parsewave.io.run_description import RunSettings
from parsewave.io.studies.stories import read_lab_ica, read_story
from parsewave.io.studies.study import Run, Study
from parsewave.io.tables import read_table

PARTICIPANT_KEYS = ("participant", "participant_id", "subject", "id")
_SPELLINGS = {
    "participant": PARTICIPANT_KEYS,
    "recording": ("recording", "eeg", "file", "path", "filename"),
    "bads": ("bads", "bad_channels"),
} | {
    key: (key,) for key in ("story", "words", "text", "audio", "start", "condition", "group", "ica")
}


def read_listed_study(
    path: Path,
    default: RunSettings,
    stories: Mapping[str, RunSettings],
    language: str,
    streamed: bool,
) -> Study:
    """If the words are `streamed`, each recording has its own, and none is read here."""
    table, study = read_table(path, PARTICIPANT_KEYS), Study()
    headers = {key: table.find(spellings) for key, spellings in _SPELLINGS.items()}
    if not headers["recording"]:
        raise InputError(f"{path} needs a recording column, with each run's EEG file.")
    for row in range(len(table.lines)):
        cells = {key: table.columns[name][row] if name else "" for key, name in headers.items()}
        cells = {key: "" if cell.lower() == "n/a" else cell for key, cell in cells.items()}
        files = {
            key: path.parent / cells[key].replace("\\", "/")
            for key in ("recording", "words", "text", "audio", "ica")
            if cells[key]
        }
        if not cells["participant"] or "recording" not in files:
            raise table.fault(row, "a run needs a participant and a recording.")
        own: dict[str, Path] = {
            key: files[key] for key in ("words", "text", "audio") if key in files
        }
        if cells["story"] and cells["story"] not in stories and not own:
            hint = spelling_hint(cells["story"], stories)
            raise table.fault(row, f"the config has no [stories.{cells['story']}].{hint}")
        run = stories.get(cells["story"], default).model_copy(update=own)
        if not run.names_files and not streamed:
            run = run.model_copy(update={"words": _default_words(path.parent)})
        story = " ".join([cells["story"], *(cells[key] for key in own)]).strip() or "story"
        if story not in study.stories and not streamed:
            study.stories[story] = read_story(run, language)

        participant = study.participant(cells["participant"])
        if participant.group and cells["group"] not in ("", participant.group):
            raise table.fault(row, f"{participant.name} is in two groups.")
        participant.group = participant.group or cells["group"]
        try:
            ica = read_lab_ica(files["recording"], files.get("ica"))
        except InputError as error:
            ica, participant.problem = None, str(error)
        bads = cells["bads"].replace(",", " ").replace(";", " ").split()
        start = cells["start"].replace(",", ".") or None
        participant.runs.append(
            Run(files["recording"], story, cells["condition"], start, bads=bads, ica=ica)
        )
    return study


def _default_words(folder: Path) -> Path:
    if found := sorted(folder.glob("[wW]ords.*")):
        return found[0]
    raise InputError(
        f"{folder} does not say what was heard. Add a words.csv, a words column in the "
        "participants table, or run.words in the config."
    )
