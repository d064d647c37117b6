"""Per-word predictors for a text or a word table, with no EEG."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from parsewave.errors import InputError
from parsewave.io.files import read_text
from parsewave.io.tables import column_key, table_from_rows
from parsewave.io.word_files import TABLE_SUFFIXES, WORD_KEYS
from parsewave.io.word_table import (
    read_script,
    read_words,
    script_from_text,
    word_columns,
    words_from_table,
)
from parsewave.models.metrics import compute_metrics
from parsewave.models.parser_settings import ParserSettings
from parsewave.pipelines.config import load_config
from parsewave.speech.text import split_words
from parsewave.speech.words import Word, describe_words, with_metrics

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | Sequence[str] | pd.DataFrame"
Names: TypeAlias = str | Path | Sequence[str | Path]


def metrics(
    source: Source,
    model: Names = "rnng",
    k: int | Sequence[int] = 200,
    *,
    text: str | os.PathLike[str] | None = None,
    language: str = "en",
    fast_track: bool = True,
    n_jobs: int | None = None,
) -> "pd.DataFrame":
    """A row per word, with its class, its controls and the metrics of each model and beam.

    `source` is a text or word table by its path, the text itself, a list of words, or a DataFrame
    with a `word` column. `text` is the file that a table's words and sentences are matched to.
    `n_jobs` processes share a long text; by default as many as pay off.
    """
    import numpy as np
    import pandas as pd

    names = [str(name) for name in ([model] if isinstance(model, str | Path) else model)]
    parser = {"models": names, "k": np.atleast_1d(k).tolist(), "fast_track": fast_track}
    config = load_config(options={"language": language, "parser": parser})
    words = read_source(source, language, Path(text) if text else None)
    return pd.DataFrame(word_columns(measure(words, config.parser, language, n_jobs)))


def measure(
    words: list[Word],
    settings: ParserSettings,
    language: str,
    n_jobs: int | None = None,
    on_word: Callable[[], None] = lambda: None,
) -> list[Word]:
    """The words with their controls and metrics."""
    words, measured = describe_words(words, language), []
    for word, values in zip(words, compute_metrics(words, settings, language, n_jobs), strict=True):
        measured.append(with_metrics(word, values))
        on_word()
    return measured


def names_a_file(source: str) -> bool:
    """Whether an argument is a path, be it a wrong one, and not itself the text."""
    suffixes = (*TABLE_SUFFIXES, ".txt", ".text", ".md")
    is_one_word = len(source.split()) == 1
    has_folder = is_one_word and ("/" in source or os.sep in source)
    return os.path.isfile(source) or source.lower().endswith(suffixes) or has_folder


def read_source(source: Source, language: str, text: Path | None = None) -> list[Word]:
    if isinstance(source, os.PathLike) or (isinstance(source, str) and names_a_file(source)):
        path = Path(source)
        if path.suffix.lower() in TABLE_SUFFIXES or _has_header(path):
            return read_words(path, language, text)
        source = read_text(path)
        name = str(path)
    else:
        name = "The text"
    if isinstance(source, str):
        if text:
            raise InputError("--text goes with a word table, and this is a text already.")
        words = script_from_text(source, name)
        if not set(".!?") & set(source):  # then each line is a sentence
            return [word for line in source.splitlines() for word in split_words(line)]
        return words
    if hasattr(source, "columns"):
        frame: Any = source
        cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
        rows = [[str(cell) for cell in row] for row in [source.columns, *cells]]
    else:
        rows = [["word"], *([word] for word in source)]
    table = table_from_rows("The table", enumerate(rows, 1), WORD_KEYS)
    return words_from_table(table, language, read_script(text) if text else None)


def _has_header(path: Path) -> bool:
    """Spreadsheets save tab-separated tables as .txt."""
    cells = read_text(path).lstrip().partition("\n")[0].split("\t")
    return len(cells) > 1 and any(column_key(cell) in WORD_KEYS for cell in cells)
