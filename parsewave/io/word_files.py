"""The file formats that hold timed words, each turned into a plain table."""

import json
from pathlib import Path

from parsewave.errors import InputError
from parsewave.io.files import read_text, require_file
from parsewave.io.tables import Table, read_table, table_from_rows
from parsewave.speech.words import Word

WORD_KEYS = ("word", "words", "token", "text", "orthography", "label")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".textgrid", ".json")
_SILENCES = {"sp", "sil", "<sil>", "<eps>", "{sl}", "<p:>"}


def read_word_file(path: Path) -> Table:
    match path.suffix.lower():
        case ".textgrid":
            timed = _textgrid_words(path)
        case ".json":
            timed = _whisper_words(path)
        case _:
            return read_table(path, WORD_KEYS)
    rows = [["word", "onset", "offset"], *([str(cell) for cell in row] for row in timed)]
    return table_from_rows(str(path), enumerate(rows), WORD_KEYS)


def _textgrid_words(path: Path) -> list[tuple[str, float, float]]:
    from praatio import textgrid
    from praatio.utilities.errors import PraatioException

    require_file(path)
    try:
        grid = textgrid.openTextgrid(str(path), False, "silence", "rename")
    except (PraatioException, ValueError, IndexError, AttributeError) as error:
        raise InputError(f"{path} is not a TextGrid that can be read: {error}") from None
    tiers = [tier for tier in grid.tiers if isinstance(tier, textgrid.IntervalTier)]
    named = [tier for tier in tiers if "word" in tier.name.lower() or "ort" in tier.name.lower()]
    if len(named or tiers) != 1:
        raise InputError(
            f"{path} needs exactly one interval tier named 'words'. "
            f"It has: {', '.join(tier.name for tier in tiers) or 'none'}."
        )
    entries = (named or tiers)[0].entries
    return [(e.label, e.start, e.end) for e in entries if e.label.lower() not in _SILENCES]


def _whisper_words(path: Path) -> list[tuple[str, float, float]]:
    try:
        content = json.loads(read_text(path))
        words = content.get("words") or [w for part in content["segments"] for w in part["words"]]
        return [(w.get("word") or w["text"], w.get("start", ""), w.get("end", "")) for w in words]
    except (json.JSONDecodeError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is not Whisper JSON with word timestamps.") from None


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
