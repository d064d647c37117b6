"""A parse: phrase blocks in spoken order, each with its role and its clause."""

from dataclasses import dataclass, field, replace
from typing import Any

from parsewave.speech.tokens import normalise, tokenise

ALPHANUM = "ALPHANUM"
UNLABELLED = "?"
"""In place of a mood, relation or role that an example does not give."""
STATEMENT, QUESTION = "statement", "question"
SAME, OPEN, RESUME = "same", "open", "resume-"


@dataclass(frozen=True)
class Block:
    role: str
    words: list[str]
    """Tokens, in their own case."""
    clause: int
    """Clauses are numbered by their first word."""
    runs: list[tuple[int, int]] = field(default_factory=list)
    """The start and end in `words` of each alphanumeric run."""

    def prepared(self) -> list[str]:
        """The words as the Prep module hands them on."""
        words = list(self.words)
        for start, end in reversed(self.runs):
            words[start:end] = [ALPHANUM]
        return words


@dataclass(frozen=True)
class Parse:
    mood: str
    relations: list[str]
    """One for each clause."""
    blocks: list[Block]

    @property
    def words(self) -> list[str]:
        return [word for block in self.blocks for word in block.words]

    def clauses(self) -> list[list[Block]]:
        clauses: list[list[Block]] = [[] for _ in self.relations]
        for block in self.blocks:
            clauses[block.clause].append(block)
        return clauses

    def beginning(self, n_words: int) -> "Parse":
        """What this parse says of its first words."""
        blocks = []
        for block in self.blocks:
            if n_words >= len(block.words):
                blocks.append(block)
            elif n_words > 0:
                runs = [(a, min(b, n_words)) for a, b in block.runs if a + 1 < n_words]
                blocks.append(replace(block, words=block.words[:n_words], runs=runs))
            n_words -= len(block.words)
        return Parse(self.mood, self.relations[: 1 + max(b.clause for b in blocks)], blocks)

    def as_json(self) -> dict[str, Any]:
        clauses = [
            {"relation": relation, "phrases": [{"role": b.role, "words": b.words} for b in blocks]}
            for relation, blocks in zip(self.relations, self.clauses(), strict=True)
        ]
        return {"mood": self.mood, "clauses": clauses}


def split_word(word: str, language: str) -> list[str]:
    """A written word's tokens, in their own case: "I'm" gives ["I", "'m"]."""
    lowered, pieces, end = word.lower().replace("’", "'"), [], 0
    for token in tokenise(word, language, split_hyphens=False):
        if len(lowered) == len(word) and (start := lowered.find(token, end)) >= 0:
            end = start + len(token)
            token = word[start:end]
        pieces.append(token)
    return pieces


def lexical_form(token: str) -> str:
    return token if token == ALPHANUM else normalise(token)


def moves_of(clauses: list[int]) -> list[str]:
    """Each block stays in the same clause, opens one, or resumes the nth that was left open."""
    stack, moves = clauses[:1], []
    for clause in clauses:
        if clause in stack:
            depth = len(stack) - 1 - stack.index(clause)
            moves.append(f"{RESUME}{depth}" if depth else SAME)
            del stack[len(stack) - depth :]
        else:
            moves.append(OPEN)
            stack.append(clause)
    return moves


def clauses_of(moves: list[str]) -> list[int]:
    """Each block's clause. Any moves give a nested bracketing."""
    stack, clauses, latest = [0], [0], 0
    for move in moves[1:]:
        if move == OPEN:
            latest += 1
            stack.append(latest)
        elif move != SAME:
            del stack[max(1, len(stack) - int(move.removeprefix(RESUME))) :]
        clauses.append(stack[-1])
    return clauses[: len(moves)]
