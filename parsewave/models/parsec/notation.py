"""The paper's bracket notation, read and written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from parsewave.errors import InputError
from parsewave.models.parsec.parses import UNLABELLED, Block, Parse, split_word
from parsewave.models.parser_settings import MAX_SENTENCE_TOKENS

_PIECE = re.compile(r"\(\s*\[[^\[\](){}]*\]|[\[\](){}]|[^\s\[\](){}]+")
_LABEL = re.compile(rf"[^\W_][\w-]*|{re.escape(UNLABELLED)}")
_ESCAPES = dict(zip("()[]{}", "-LRB- -RRB- -LSB- -RSB- -LCB- -RCB-".split(), strict=True))
_ESCAPING = str.maketrans(_ESCAPES)
_ESCAPED = re.compile("|".join(_ESCAPES.values()))
_BRACKETS = {name: bracket for bracket, name in _ESCAPES.items()}


def bracketed(parse: Parse) -> str:
    """On one line. A clause stands inside another only if it interrupts it."""
    last = {block.clause: index for index, block in enumerate(parse.blocks)}
    text, opened = f"([{parse.mood}]", 0
    for index, block in enumerate(parse.blocks):
        if block.clause == opened:
            text += f" ([{parse.relations[opened]}]"
            opened += 1
        words = [word.translate(_ESCAPING) for word in block.words]
        for start, end in block.runs:
            words[start] = "{" + words[start]
            words[end - 1] += "}"
        text += f" ([{block.role}] {' '.join(words)})" + ")" * (last[block.clause] == index)
    return text + ")"


def module_outputs(parse: Parse) -> dict[str, str]:
    """What each module makes of the sentence, written as the paper does."""

    def phrases(blocks: list[Block]) -> str:
        return " ".join(f"[{' '.join(block.prepared())}]" for block in blocks)

    clauses = parse.clauses()
    return {
        "prep": " ".join(word for block in parse.blocks for word in block.prepared()),
        "phrase": phrases(parse.blocks),
        "clause": " ".join(f"({phrases(clause)})" for clause in clauses),
        "roles": " ".join(f"({' '.join(b.role.upper() for b in clause)})" for clause in clauses),
        "interclause": " ".join(parse.relations),
        "mood": parse.mood,
    }


@dataclass
class _Bracket:
    label: str
    line: int
    clause: int | None = None
    """Set once it is seen to hold brackets."""
    words: list[str] = field(default_factory=list)
    runs: list[tuple[int, int]] = field(default_factory=list)
    run_start: int | None = None


class _Reader:
    """Takes a file's pieces in order. Its faults are ValueErrors, which lack the place."""

    def __init__(self, language: str) -> None:
        self._language = language
        self.open: list[_Bracket] = []
        self._relations: list[str] = []
        self._blocks: list[Block] = []
        self._moods: set[str] = set()

    def step(self, piece: str, line: int, at_margin: bool) -> Parse | None:
        if piece == "(":
            raise ValueError("a '(' must be followed by a label, as in ([agent] I)")
        if piece[0] == "(":
            self._begin(piece.partition("[")[2][:-1].strip().lower(), line, at_margin)
        elif not self.open:
            raise ValueError(f"'{piece}' is outside any parse; one begins like ([statement]")
        elif piece == ")":
            return self._end()
        elif piece in "[]":
            raise ValueError(f"'{piece}' belongs around a label, straight after a '('")
        elif len(self.open) < 3 or self.open[-1].clause is not None:
            raise ValueError(f"'{piece}' must be in a phrase, in a clause, in a sentence")
        else:
            self._add(piece, self.open[-1])
        return None

    def _begin(self, label: str, line: int, at_margin: bool) -> None:
        if not _LABEL.fullmatch(label):
            raise ValueError(f"[{label}] is no label: use letters, digits and hyphens, or ?")
        if not self.open:
            self._moods.add(label)
        elif self.open[-1].words or (at_margin and label in self._moods):
            host = self.open[-1]
            raise ValueError(f"the [{host.label}] of line {host.line} lacks a ')' before [{label}]")
        elif len(self.open) > 1 and self.open[-1].clause is None:
            self.open[-1].clause = len(self._relations)
            self._relations.append(self.open[-1].label)
        self.open.append(_Bracket(label, line))

    def _add(self, piece: str, phrase: _Bracket) -> None:
        if piece not in "{}":
            word = _ESCAPED.sub(lambda name: _BRACKETS[name[0]], piece)
            phrase.words += split_word(word, self._language)
        elif piece == "{" and phrase.run_start is None:
            phrase.run_start = len(phrase.words)
        elif piece == "}" and phrase.run_start is not None:
            if len(phrase.words) - phrase.run_start > 1:
                phrase.runs.append((phrase.run_start, len(phrase.words)))
            phrase.run_start = None
        else:
            raise ValueError(f"this '{piece}' has no partner")

    def _end(self) -> Parse | None:
        bracket = self.open.pop()
        if bracket.run_start is not None:
            raise ValueError("a '{' is not closed within its phrase")
        if bracket.words:
            clause = self.open[-1].clause
            assert clause is not None
            self._blocks.append(Block(bracket.label, bracket.words, clause, bracket.runs))
        elif bracket.clause is not None:
            if not any(block.clause == bracket.clause for block in reversed(self._blocks)):
                raise ValueError(f"the [{bracket.label}] of line {bracket.line} has no phrase")
        elif self.open or not self._blocks:
            raise ValueError(f"[{bracket.label}] holds no word")
        else:
            return self._sentence(bracket.label)
        return None

    def _sentence(self, mood: str) -> Parse:
        order = {c: i for i, c in enumerate(dict.fromkeys(b.clause for b in self._blocks))}
        blocks = [Block(b.role, b.words, order[b.clause], b.runs) for b in self._blocks]
        parse = Parse(mood, [self._relations[clause] for clause in order], blocks)
        self._relations, self._blocks = [], []
        if len(parse.words) > MAX_SENTENCE_TOKENS:
            raise ValueError(f"this sentence is over {MAX_SENTENCE_TOKENS} tokens long")
        return parse


def uncommented_lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield number, line


def read_parses(text: str, source: str, language: str = "en") -> list[tuple[int, Parse]]:
    """Every parse in a file's text, with the line on which it begins."""
    reader, parses, first = _Reader(language), [], 0
    for number, line in uncommented_lines(text):
        for piece in _PIECE.finditer(line):
            first = first if reader.open else number
            try:
                if parse := reader.step(piece[0], number, piece.start() == 0):
                    parses.append((first, parse))
            except ValueError as error:
                raise InputError(f"{source}, line {number}: {error}.") from None
    if reader.open:
        raise InputError(f"{source}, line {first}: this parse lacks a ')'.")
    if not parses:
        raise InputError(f"{source} holds no parse.")
    return parses
