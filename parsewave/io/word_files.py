"""The file formats that hold timed words, each turned into a plain table."""

import codecs
import json
import re
from pathlib import Path
from statistics import median
from typing import Any

from parsewave.errors import InputError
from parsewave.io.files import read_text, require_file
from parsewave.io.tables import Table, column_key, read_table
from parsewave.speech.words import Word

WORD_KEYS = ("word", "words", "token", "text", "orthography", "label")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".textgrid", ".json")
# A tier's name, and then its start, end and number of intervals, in the long or the short form.
_TIER_HEAD = re.compile(r'"IntervalTier"[^"]*"(?:[^"]|"")*+"' + r'[^-\d"]*+(\S+)' * 3)

_Timed = tuple[str, object, object]
"""A word, its onset and its offset."""


def read_word_file(path: Path) -> Table:
    match path.suffix.lower():
        case ".textgrid":
            timed = _textgrid_words(path)
        case ".json":
            timed = _whisper_words(path)
        case _:
            return _without_phones(read_table(path, WORD_KEYS))
    if timed and median(len(text.split()) for text, _, _ in timed) > 2:
        raise InputError(f"{path} has times for whole phrases, and each word needs its own.")
    columns = {
        name: [" ".join(str(row[index]).split()) for row in timed]
        for index, name in enumerate(("word", "onset", "offset"))
    }
    return Table(str(path), columns, [*range(1, len(timed) + 1)], "word")


def _without_phones(table: Table) -> Table:
    """The Montreal Forced Aligner's CSV has rows for words and for phones."""
    name = table.find(["type", "tier"])
    if not name or set(table.columns[name]) != {"words", "phones"}:
        return table
    return table.only([row for row, kind in enumerate(table.columns[name]) if kind == "words"])


def _textgrid_words(path: Path) -> list[_Timed]:
    from praatio import textgrid
    from praatio.utilities.errors import PraatioException

    require_file(path)
    try:
        grid = textgrid.openTextgrid(str(path), True, "silence", "rename")
        declared = _declared_tiers(path)
    except (
        PraatioException,
        ValueError,
        LookupError,
        AttributeError,
        TypeError,
        RecursionError,
    ) as error:
        raise InputError(f"{path} is not a TextGrid that can be read: {error}") from None
    tiers = [tier for tier in grid.tiers if isinstance(tier, textgrid.IntervalTier)]
    # From the surest name to the least. A file with one speaker's tier for each is ambiguous.
    for pattern in ("^words?$", r"word|(^|_)(w?ort|wrd)", "^(?!.*(phon|syll))"):
        if found := [tier for tier in tiers if re.search(pattern, column_key(tier.name))]:
            break
    if len(found) != 1:
        raise InputError(
            f"{path} needs exactly one interval tier named 'words'. "
            f"It has: {', '.join(tier.name for tier in tiers) or 'none'}."
        )
    tier = found[0]
    # praatio drops the long form's minus signs, and stops in silence where a file breaks off.
    start, n_intervals = declared.get(tiers.index(tier), (0, 0))
    if start < min(tier.minTimestamp, 0):
        raise InputError(f"{path} begins at {start:g} s. Shift its times to begin at 0.")
    if len(tier.entries) < n_intervals:
        raise InputError(
            f"{path} is cut short: it has {len(tier.entries)} of the {n_intervals} intervals "
            f"of its tier '{tier.name}'."
        )
    return [(entry.label, entry.start, entry.end) for entry in tier.entries if entry.label]


def _declared_tiers(path: Path) -> dict[int, tuple[float, int]]:
    """Each interval tier's start in seconds and number of intervals, by its place."""
    raw = path.read_bytes()
    text = raw.decode("utf-16" if raw[:2] in (codecs.BOM_LE, codecs.BOM_BE) else "utf-8")
    return dict(enumerate((float(start), int(n)) for start, _, n in _TIER_HEAD.findall(text)))


def _whisper_words(path: Path) -> list[_Timed]:
    """As OpenAI's program and service, WhisperX and the transformers pipeline write it."""
    source = read_text(path)
    try:
        content = json.loads(source)
        listed = content.get("words") or content.get("chunks")
        pieces = list(map(_timed, listed or [w for s in content["segments"] for w in s["words"]]))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: this is not JSON: {error.msg}.") from None
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
        raise InputError(f"{path} is not Whisper JSON with word timestamps.") from None
    # Where words begin with a space, one that does not is the rest of the last: " well", "-known".
    is_spaced = 2 * sum(text.startswith(" ") for text, _, _ in pieces) > len(pieces)
    words = pieces[:1]
    for text, onset, offset in pieces[1:]:
        if is_spaced and not text.startswith(" "):
            before, onset, _ = words.pop()
            text = before + text
        words.append((text, onset, offset))
    return words


def _timed(word: dict[str, Any]) -> _Timed:
    onset, offset = word.get("timestamp") or (word.get("start"), word.get("end"))
    return str(word["word"] if "word" in word else word["text"]), onset, offset


def write_textgrid(path: Path, words: list[Word], duration: float) -> None:
    """A `words` tier, of the words that have times."""
    from praatio import textgrid

    entries = [(word.onset, word.offset, word.text) for word in words if word.onset >= 0]
    ends = [start for start, _, _ in entries[1:]] + [float("inf")]
    entries = [(a, min(b, end), text) for (a, b, text), end in zip(entries, ends, strict=False)]
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier("words", entries, 0, duration))
    path.parent.mkdir(parents=True, exist_ok=True)
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)
