"""What a word table's columns mean."""

import math
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path
from statistics import median

from parsewave.errors import InputError
from parsewave.io.files import read_text
from parsewave.io.tables import Table, column_key
from parsewave.io.word_files import WORD_KEYS, read_word_file
from parsewave.speech.lexicon import CONTENT, FUNCTION
from parsewave.speech.text import attach_punctuation, match_to_text, sentence_starts, split_words
from parsewave.speech.tokens import ENGLISH_CLITICS, is_spoken, normalise
from parsewave.speech.words import CONTROLS, Word

_ONSET_KEYS = ("onset", "word_onset", "onset_time", "onsets", "start", "start_time", "tmin", "time")
_OFFSET_KEYS = ("offset", "word_offset", "offset_time", "end", "end_time", "stop", "tmax")
_TIME_UNITS = {"": 1, "_s": 1, "_sec": 1, "_seconds": 1, "_ms": 1000, "_msec": 1000}
_CLASS_KEYS = ("word_class", "wordclass", "islexical", "is_lexical", "is_content")
_CLASSES = {CONTENT: CONTENT, "1": CONTENT, "1.0": CONTENT, "true": CONTENT}
_CLASSES |= {FUNCTION: FUNCTION, "0": FUNCTION, "0.0": FUNCTION, "false": FUNCTION}
_CLASSES |= dict.fromkeys(["", "na", "n/a", "nan"], "")
_RECORD_KEYS = (
    "word",
    "onset",
    "offset",
    "segment",
    "word_class",
    "sample",
    "status",
    "segment_onset",
)
_BARE_CLITICS = {clitic.replace("'", ""): clitic for clitic in ENGLISH_CLITICS}
_LONGEST_USUAL_GAP_SECONDS = 30


def read_script(path: Path) -> list[Word]:
    return script_from_text(read_text(path), str(path))


def read_transcript(audio: Path, text: Path | None) -> list[Word]:
    if text is None:
        raise InputError(f"Give the transcript of {audio} with --text FILE.")
    script = read_script(text)
    if not any(word.starts_sentence for word in script[1:]):
        return [replace(word, starts_sentence=None) for word in script]  # pauses will decide
    return script


def script_from_text(text: str, source: str) -> list[Word]:
    if not (words := split_words(text)):
        raise InputError(f"{source} has no words in it.")
    return words


def read_words(path: Path, language: str, text: Path | None = None) -> list[Word]:
    return words_from_table(read_word_file(path), language, read_script(text) if text else None)


def words_from_table(table: Table, language: str, script: list[Word] | None = None) -> list[Word]:
    """The parser's sentences come from `parse_sentence`, the text, `sentence` or the pauses."""
    word_column = str(table.find(WORD_KEYS))
    cells = table.columns[word_column]
    rows = [row for row, cell in enumerate(cells) if any(map(is_spoken, cell))]
    # BIDS events mark the rows that are not words with n/a.
    rows = [row for row in rows if cells[row] != "n/a"]
    if not rows:
        raise InputError(f"{table.source} has no words in its {word_column} column.")
    if broken := [row for row in rows if "\n" in cells[row]]:
        raise table.fault(broken[0], "a quotation mark before this line was never closed.")

    onset_column, onsets = _times(table, _ONSET_KEYS)
    offset_column, offsets = _times(table, _OFFSET_KEYS)
    class_column, classes = _word_classes(table)
    segments = _group_labels(table, "segment", rows) or [""] * len(rows)
    predictors = _predictors(table, {word_column, onset_column, offset_column, class_column})
    words = [
        Word(
            text=cells[row],
            reading=cells[row],
            segment=segment,
            onset=onsets[row],
            offset=offsets[row],
            word_class=classes[row],
            values={name: column[row] for name, column in predictors.items()},
        )
        for row, segment in zip(rows, segments, strict=True)
    ]
    _check_timing(table, rows, words)
    if language == "en":
        words = _with_clitics_restored(words)
    if script:
        words = match_to_text(words, script, language)

    punctuated = sentence_starts(attach_punctuation([cell for cell in cells if cell != "n/a"]))
    if labels := _group_labels(table, "parse_sentence", rows):
        starts = _changes(labels)
    elif script:
        return words
    elif any(punctuated[1:]):
        starts = punctuated
    elif labels := _group_labels(table, "sentence", rows):
        starts = _changes(labels)
    elif onset_column:
        return words
    else:
        starts = punctuated
    return [replace(word, starts_sentence=start) for word, start in zip(words, starts, strict=True)]


def word_columns(words: list[Word]) -> dict[str, list]:
    """The words as a table's columns. A column that no word has a value for is left out."""
    columns: dict[str, list] = {"word": [word.text for word in words]}
    if any(word.segment for word in words):
        columns["segment"] = [word.segment for word in words]
    for name in ("onset", "offset"):
        if not all(math.isnan(getattr(word, name)) for word in words):
            columns[name] = [getattr(word, name) for word in words]
    columns["word_class"] = [word.word_class for word in words]
    names = dict.fromkeys(name for word in words for name in word.values)
    ordered = [name for name in ("parse_sentence", *CONTROLS) if name in names]
    for name in dict.fromkeys([*ordered, *names]):
        columns[name] = [word.values.get(name, math.nan) for word in words]
    return columns


def _times(table: Table, keys: tuple[str, ...]) -> tuple[str | None, list[float]]:
    per_second = {key + suffix: scale for key in keys for suffix, scale in _TIME_UNITS.items()}
    if not (name := table.find(per_second)):
        return None, [math.nan] * len(table.lines)
    return name, [time / per_second[column_key(name)] for time in table.numbers(name)]


def _word_classes(table: Table) -> tuple[str | None, list[str]]:
    if not (name := table.find(_CLASS_KEYS)):
        return None, [""] * len(table.lines)
    for row, cell in enumerate(table.columns[name]):
        if cell.lower() not in _CLASSES:
            raise table.fault(row, f"{name} is '{cell}', but must be content or function.")
    return name, [_CLASSES[cell.lower()] for cell in table.columns[name]]


def _group_labels(table: Table, key: str, rows: list[int]) -> list[str] | None:
    """A column that groups rows. An empty cell continues the group above, as in a spreadsheet."""
    name = table.find([key])
    if not name or not any(table.columns[name]):
        return None
    labels = [""]
    for cell in table.columns[name]:
        whole, _, decimals = cell.replace(",", ".").partition(".")
        labels.append(whole if whole.isdigit() and not decimals.strip("0") else cell or labels[-1])
    return [labels[row + 1] for row in rows]


def _changes(labels: list[str]) -> list[bool]:
    return [True, *(before != label for before, label in pairwise(labels))]


def _predictors(table: Table, taken: set[str | None]) -> dict[str, list[float]]:
    predictors = {}
    for name in table.columns:
        key = column_key(name)
        if (
            name in taken
            or key in (*_RECORD_KEYS, "parse_sentence")
            or not any(table.columns[name])
        ):
            continue
        if key == "sentence" and (labels := _group_labels(table, key, [*range(len(table.lines))])):
            order = {label: number for number, label in enumerate(dict.fromkeys(labels), 1)}
            numbered = all(label.isdecimal() for label in labels)
            predictors[key] = [float(label if numbered else order[label]) for label in labels]
        elif key in CONTROLS:
            predictors[key] = table.numbers(name)
        else:
            with suppress(InputError):  # a column of text
                predictors[name] = table.numbers(name)
    return predictors


def _check_timing(table: Table, rows: list[int], words: list[Word]) -> None:
    gaps: list[float] = []
    finished: set[str] = set()
    for segment, group in groupby(zip(rows, words, strict=True), lambda pair: pair[1].segment):
        members = list(group)
        if segment in finished:
            raise table.fault(members[0][0], f"segment {segment} resumes after another one.")
        finished.add(segment)
        timed = [(row, word.onset) for row, word in members if not math.isnan(word.onset)]
        for (_, before), (row, onset) in pairwise(timed):
            if onset < before:
                raise table.fault(
                    row,
                    f"onset {onset:g} is before the previous word's, {before:g}. Put the rows in "
                    "spoken order, or add a segment column if the clock starts again here.",
                )
            gaps.append(onset - before)
    if gaps and median(gaps) > _LONGEST_USUAL_GAP_SECONDS:
        raise InputError(
            f"{table.source}: words are typically {median(gaps):g} apart, so the onsets are not "
            "in seconds. If they are milliseconds, name the column onset_ms."
        )


def _with_clitics_restored(words: list[Word]) -> list[Word]:
    """Tables often hold "I'll" as the rows "I" and "ll". A capital S or D stays a letter."""
    is_cased = any(word.text.islower() for word in words)
    restored = words[:1]
    for word in words[1:]:
        clitic = _BARE_CLITICS.get(normalise(word.text))
        is_letter = is_cased and word.text.isupper() and len(word.text) == 1
        restored.append(replace(word, reading=clitic) if clitic and not is_letter else word)
    return restored
