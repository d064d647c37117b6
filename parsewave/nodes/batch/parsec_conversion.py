"""The batch node that turns annotated corpora into PARSEC's example parses and lexicon."""

import re
from collections.abc import Iterator
from pathlib import Path

from parsewave.errors import InputError
from parsewave.io.files import read_text, require_file, require_new
from parsewave.models.parsec.conversion.conll import read_conll
from parsewave.models.parsec.conversion.entries import build_entries
from parsewave.models.parsec.conversion.examples import spoken_words, to_parse
from parsewave.models.parsec.conversion.penn import read_penn
from parsewave.models.parsec.conversion.sentences import Sentence
from parsewave.models.parsec.lexicon import written_entries
from parsewave.models.parsec.notation import bracketed
from parsewave.models.parser_settings import MAX_SENTENCE_TOKENS
from parsewave.models.treebank import TREE_SUFFIXES, read_treebank_text, read_trees

EXAMPLES, LEXICON = "examples.parses", "lexicon.txt"
_CONLL_SUFFIXES = {".conll", ".conllu"}


def convert_corpora(
    paths: list[Path], out: Path, *, guess: bool = True, skip: str = ""
) -> tuple[int, int]:
    """Write both files into `out`, and return the numbers of parses and of words listed."""
    require_new(out)
    try:
        skipped = re.compile(skip)
    except re.error as error:
        raise InputError(f"--skip '{skip}' is no regular expression: {error}.") from None
    lines, words = [], []
    for sentence in read_corpora(paths):
        if skip and skipped.search(sentence.name):
            continue
        if parse := to_parse(sentence, guess=guess):
            lines.append(bracketed(parse) + "\n")
            words += spoken_words(sentence)
    if not lines:
        raise InputError("No sentence is left to convert.")
    entries = build_entries(words)
    out.mkdir(parents=True, exist_ok=True)
    (out / EXAMPLES).write_text("".join(lines), "utf-8")
    (out / LEXICON).write_text(written_entries(entries), "utf-8")
    return len(lines), len(entries)


def read_corpora(paths: list[Path]) -> Iterator[Sentence]:
    known = _CONLL_SUFFIXES | TREE_SUFFIXES
    for path in paths:
        if path.suffix == ".prop" and len(paths) > 1:
            continue  # it is read with its trees
        files = sorted(path.rglob("*")) if path.is_dir() else [require_file(path)]
        if not (files := [file for file in files if known & _suffixes(file)]):
            raise InputError(f"{path} is no corpus. Files must end in {', '.join(sorted(known))}.")
        for file in files:
            if not (sentences := list(_sentences(file))):
                raise InputError(f"{file} holds no sentence.")
            for sentence in sentences:
                if len(sentence.tokens) > MAX_SENTENCE_TOKENS:
                    raise InputError(f"{file} has a sentence of over {MAX_SENTENCE_TOKENS} tokens.")
                yield sentence


def _suffixes(file: Path) -> set[str]:
    return {suffix.lower() for suffix in file.suffixes}


def _sentences(file: Path) -> Iterator[Sentence]:
    if _CONLL_SUFFIXES & _suffixes(file):
        return read_conll(read_treebank_text(file), str(file))
    roles = file.with_name(file.name.removesuffix(".gz")).with_suffix(".prop")
    propositions = read_text(roles) if roles.is_file() else None
    return read_penn(read_trees(file), str(file), propositions, str(roles))
