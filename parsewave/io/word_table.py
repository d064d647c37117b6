"""What a word table's columns mean."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from parsewave.errors import InputError
from parsewave.io.files import read_text
from parsewave.io.tables import Table, column_key
from parsewave.io.word_files import TABLE_SUFFIXES, WORD_KEYS, read_word_file
from parsewave.io.word_times import WordTimes
from parsewave.speech.lexicon import CONTENT, FUNCTION
from parsewave.speech.text import attach_punctuation, match_to_text, sentence_starts, split_words
from parsewave.speech.tokens import ENGLISH_CLITICS, is_spoken, normalise
from parsewave.speech.words import CONTROLS, LONGEST_UNMARKED_SENTENCE, Word

_SENTENCE_KEYS = ("sentence", "sentence_id", "sentence_number", "sentence_index", "sent_id")
_CLASS_KEYS = ("word_class", "is_lexical", "is_content")
_CLASSES = dict.fromkeys([CONTENT, "1", "1.0", "true"], CONTENT)
_CLASSES |= dict.fromkeys([FUNCTION, "0", "0.0", "false"], FUNCTION)
_CLASSES |= dict.fromkeys(["", "na", "n/a", "nan"], "")
_NEVER_PREDICTORS = (
    "word onset offset segment word_class sample status segment_onset parse_sentence"
).split()
# How BIDS and the common aligners mark what is not a word.
_NOT_WORDS = (
    "n/a sp sil <sil> <eps> <p:> <s> </s> {sl} {ns} {br} {lg} {cg} {ls} [noise] [*]".split()
)
_BARE_CLITICS = {clitic.replace("'", ""): clitic for clitic in ENGLISH_CLITICS}


def read_script(path: Path) -> list[Word]:
    if path.suffix.lower() in TABLE_SUFFIXES:
        raise InputError(f"{path} is a word table, and plain text is needed here.")
    return script_from_text(read_text(path), str(path))


def read_transcript(text: Path) -> list[Word]:
    script = read_script(text)
    if _marks_sentences([word.starts_sentence for word in script]):
        return script
    return [replace(word, starts_sentence=None) for word in script]  # pauses will decide


def script_from_text(text: str, source: str) -> list[Word]:
    if text.startswith("{\\rtf") or re.search(r"\d --> \d", text):
        raise InputError(f"{source} is rich text or subtitles. Save its words as plain text.")
    if not (words := split_words(text)):
        raise InputError(f"{source} has no words in it.")
    return words


def read_words(path: Path, language: str, text: Path | None = None) -> list[Word]:
    return words_from_table(read_word_file(path), language, read_script(text) if text else None)


def words_from_table(table: Table, language: str, script: list[Word] | None = None) -> list[Word]:
    """The parser's sentences come from `parse_sentence`, the text, `sentence` or the pauses."""
    word_column = _word_column(table)
    written = [cell for cell in table.columns[word_column] if cell.lower() not in _NOT_WORDS]
    table = _word_rows(table, word_column)
    segments = _group_labels(table, ["segment"]) or [""] * len(table.lines)
    times = WordTimes(table, segments)
    class_column, classes = _word_classes(table)
    taken = {word_column, times.onset_column, times.offset_column, class_column}
    predictors = _predictors(table, taken)
    words = [
        Word(
            text=text,
            reading=text,
            segment=segments[row],
            onset=times.onsets[row],
            offset=times.offsets[row],
            word_class=classes[row],
            values={name: column[row] for name, column in predictors.items()},
        )
        for row, text in enumerate(table.columns[word_column])
    ]
    if language == "en":
        words = _with_clitics_restored(words)
    if script:
        words = match_to_text(words, script, language)

    punctuated = sentence_starts(attach_punctuation(written))
    if labels := _group_labels(table, ["parse_sentence"]):
        starts = _changes(labels)
    elif script:
        return words
    elif _marks_sentences(punctuated):
        starts = punctuated
    elif labels := _group_labels(table, _SENTENCE_KEYS):
        starts = _changes(labels)
    elif times.onset_column:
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


def _marks_sentences(starts: Sequence[bool | None]) -> bool:
    """A few stray full stops or blank lines in a long text are not its punctuation."""
    n_sentences = starts.count(True)
    return n_sentences > 1 and len(starts) < n_sentences * LONGEST_UNMARKED_SENTENCE


def _word_column(table: Table) -> str:
    """A `word` column of numbers counts the words, if another column holds them."""
    names = [name for key in WORD_KEYS if (name := table.find([key]))]
    return min(names, key=table.is_numeric)


def _word_rows(table: Table, word_column: str) -> Table:
    cells = table.columns[word_column]
    rows = [row for row, cell in enumerate(cells) if any(map(is_spoken, cell))]
    if not (rows := [row for row in rows if cells[row].lower() not in _NOT_WORDS]):
        raise InputError(f"{table.source} has no words in its {word_column} column.")
    if broken := [row for row in rows if "\n" in cells[row]]:
        raise table.fault(
            broken[0], "a word has a line break in it, or a quotation mark above was never closed."
        )
    filled = {
        name: _filled_down(table.columns[name])
        for keys in (["segment"], ["parse_sentence"], _SENTENCE_KEYS)
        if (name := table.find(keys))
    }
    return replace(table, columns=table.columns | filled).only(rows)


def _filled_down(labels: list[str]) -> list[str]:
    """An empty cell of a grouping column continues the group above, as in a spreadsheet."""
    filled = labels[:1]
    for label in labels[1:]:
        filled.append(label or filled[-1])
    return filled


def _word_classes(table: Table) -> tuple[str | None, list[str]]:
    if not (name := table.find(_CLASS_KEYS)):
        return None, [""] * len(table.lines)
    for row, cell in enumerate(table.columns[name]):
        if cell.lower() not in _CLASSES:
            raise table.fault(row, f"{name} is '{cell}', but must be content or function.")
    return name, [_CLASSES[cell.lower()] for cell in table.columns[name]]


def _group_labels(table: Table, keys: Sequence[str]) -> list[str] | None:
    """A column that groups rows, in which 1 and 1.0 are one label."""
    name = table.find(keys)
    if not name or not any(table.columns[name]):
        return None
    return [re.sub(r"^(\d+)[.,]0*$", r"\1", cell) for cell in table.columns[name]]


def _changes(labels: list[str]) -> list[bool]:
    return [True, *(before != label for before, label in pairwise(labels))]


def _predictors(table: Table, taken: set[str | None]) -> dict[str, list[float]]:
    predictors = {}
    for name, cells in table.columns.items():
        key = column_key(name)
        if name in taken or key in (*_NEVER_PREDICTORS, "sentence") or not any(cells):
            continue
        if key in CONTROLS or table.is_numeric(name):
            predictors[key if key in CONTROLS else name] = table.numbers(name)
    if labels := _group_labels(table, _SENTENCE_KEYS):
        order = {label: number for number, label in enumerate(dict.fromkeys(labels), 1)}
        numbered = all(re.fullmatch(r"\d{1,15}", label) for label in labels)
        predictors["sentence"] = [float(label if numbered else order[label]) for label in labels]
    return predictors


def _with_clitics_restored(words: list[Word]) -> list[Word]:
    """Tables often hold "I'll" as the rows "I" and "ll". A capital S or D stays a letter."""
    is_cased = any(word.text.islower() for word in words)
    restored = words[:1]
    for word in words[1:]:
        clitic = _BARE_CLITICS.get(normalise(word.text))
        is_letter = is_cased and word.text.isupper() and len(word.text) == 1
        restored.append(replace(word, reading=clitic) if clitic and not is_letter else word)
    return restored
