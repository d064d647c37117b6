"""Running text to words and sentences, and a word table matched to its text."""

import re
from dataclasses import replace
from difflib import SequenceMatcher

from parsewave.errors import InputError
from parsewave.speech.lexicon import log_frequency
from parsewave.speech.tokens import is_spoken, normalise, strip_punctuation, tokenise
from parsewave.speech.words import Word

_TITLES = frozenset(
    "mr mrs ms dr prof st sr jr mt capt gen col lt sgt rev vs cf fig e.g i.e".split()
)
_DOTTED = re.compile(
    r"(\w+\.)+\w|etc|inc|ltd|co|no|pp?|vol|ch|approx|jan|feb|aug|sept?|oct|nov|dec"
)
_PARAGRAPH = "¶"
_ESTABLISHED_WORD = 2.5  # in log frequency; compounds run together by mistake are rarer
_MIN_SHARE_MATCHED = 0.7


def split_words(text: str) -> list[Word]:
    """A hyphenated word is one word; dashes and dots between words part them."""
    text = re.sub(r"\xad\s*|[\u200b\ufeff]", "", text)
    text = re.sub(r"\b(\w+)[-‐][ \t\r]*\n\s*(\w+)", _rejoined, text)
    text = re.sub(r"(--+|[—–―…]|\.{3,}|[,;:!?](?=[\"“”]?[^\W\d_]))", r"\1 ", text)
    text = re.sub(r"(?<=[A-Za-z][a-z]\.)(?=[\"“”]?[A-Z][a-z])", " ", text)
    written = attach_punctuation(re.sub(r"\n\s*\n", f" {_PARAGRAPH} ", text).split())
    bare = [strip_punctuation(word) for word in written]
    readings = [
        w if normalise(w).startswith("'") else b for w, b in zip(written, bare, strict=True)
    ]
    return [
        Word(word, reading, starts_sentence=starts)
        for word, reading, starts in zip(bare, readings, sentence_starts(written), strict=True)
    ]


def _rejoined(wrapped: re.Match[str]) -> str:
    """A hyphen at a line's end stays in "well-known", and goes from "inter-esting"."""
    left, right = wrapped.groups()
    whole, *halves = (log_frequency(word, "en") for word in (left + right, left, right))
    is_one_word = (left + right).isalpha() and whole > min(_ESTABLISHED_WORD, *halves)
    return left + right if is_one_word else f"{left}-{right}"


def attach_punctuation(pieces: list[str]) -> list[str]:
    """Join each piece that is only punctuation to the word before it."""
    words: list[str] = []
    for piece in pieces:
        if any(map(is_spoken, piece)):
            words.append(piece)
        elif words:
            words[-1] += piece
    return words


def sentence_starts(written: list[str]) -> list[bool]:
    """Sentences end at . ! or ?, unless the text goes on as in: "Well!" thought Alice."""
    bare = [strip_punctuation(word) for word in written]
    marks = [word.rpartition(letters)[2] for word, letters in zip(written, bare, strict=True)]
    openers = bare[:1] + [
        word
        for before, between, word in zip(bare, marks, bare[1:], strict=False)
        if between == "."
        and not (_never_ends_sentence(before) or _DOTTED.fullmatch(before.lower()))
    ]
    # In a text that begins its sentences with capitals, a small letter shows that one goes on.
    is_cased = sum(word[:1].isupper() - word[:1].islower() for word in openers) >= 0
    starts = [True] * len(written)
    for index in range(1, len(written)):
        before, between, word = bare[index - 1], marks[index - 1], bare[index]
        if between.startswith(".") and _never_ends_sentence(before):
            starts[index] = _PARAGRAPH in between
        elif ".." in between or (between.startswith(".") and _DOTTED.fullmatch(before.lower())):
            starts[index] = word[:1].isupper()
        else:
            is_heading = _PARAGRAPH in between and not re.search("[,;:—–-]", between)
            may_end = is_heading or bool(re.search("[.!?…。！？]", between))
            starts[index] = may_end and not (is_cased and word[:1].islower())
    return starts


def _never_ends_sentence(word: str) -> bool:
    is_initial = len(word) == 1 and word.isupper() and word != "I"
    return is_initial or word.lower() in _TITLES


def match_to_text(rows: list[Word], text: list[Word], language: str) -> list[Word]:
    """Give a table's rows the text's sentences, and the words and clitics that they lack."""
    row_tokens = [(i, t) for i, row in enumerate(rows) for t in tokenise(row.reading, language)]
    text_tokens = [(j, t) for j, word in enumerate(text) for t in tokenise(word.reading, language)]
    pairs = pair_up([token for _, token in row_tokens], [token for _, token in text_tokens])
    if len(pairs) < _MIN_SHARE_MATCHED * len(row_tokens):
        raise InputError(
            f"The text does not match the word table: it has only {len(pairs)} of the table's "
            f"{len(row_tokens)} tokens."
        )
    row_of = {in_text: row_tokens[in_table][0] for in_table, in_text in pairs}
    matched: dict[int, Word] = {}
    lead: list[str] = []
    starts, previous_word, owner = False, -1, None
    for position, (word, token) in enumerate(text_tokens):
        if word != previous_word:
            previous_word, owner = word, None
            if text[word].starts_sentence:
                starts, lead = True, []
        row = row_of.get(position, owner)
        if row is None:
            lead.append(token)
        elif row not in matched:
            matched[row] = replace(rows[row], lead=" ".join(lead), starts_sentence=starts)
            starts, lead = False, []
        elif position not in row_of:
            matched[row] = replace(matched[row], reading=f"{matched[row].reading} {token}")
        owner = row

    words = [matched.get(i) or replace(row, starts_sentence=False) for i, row in enumerate(rows)]
    for index in range(len(words) - 1, 0, -1):
        # A row that is spelt otherwise than in the text stands for the word that it left over.
        if index - 1 not in matched and words[index].lead:
            after = words[index]
            words[index - 1] = replace(
                words[index - 1],
                lead=after.lead.rpartition(" ")[0],
                starts_sentence=after.starts_sentence,
            )
            words[index] = replace(after, lead="", starts_sentence=False)
    return words


def pair_up(table: list[str], text: list[str], window: int = 2000) -> list[tuple[int, int]]:
    """Positions of equal tokens. Matching is quadratic, so a long table goes in windows."""
    pairs: list[tuple[int, int]] = []
    for start in range(0, len(table), window):
        # Only the first window may be anywhere in the text.
        first, last = (pairs[-1][1] + 1, pairs[-1][1] + 3 * window) if pairs else (0, len(text))
        matcher = SequenceMatcher(None, table[start : start + window], text[first:last], False)
        for a, b, size in matcher.get_matching_blocks():
            pairs += [(start + a + step, first + b + step) for step in range(size)]
    return pairs
