"""The six modules: what each one's network sees, and the series of hidden units it may grow.

A network labels the items of sequences. An item is a row of integers: the numbers of the words in
its slots, with 0 for none, and then its flags.
"""

from dataclasses import dataclass

from parsewave.models.parsec.network import UnitType

Row = tuple[int, ...]

OWN = UnitType("own", 0, 0)
PAIR = UnitType("pair", -1, 0)
NEIGHBOURS = UnitType("neighbours", -1, 1)
WIDE = UnitType("wide", -2, 2)
BEFORE = UnitType("before", -2, -1, pooling=-1)
AFTER = UnitType("after", 1, 2, pooling=1)
CONTEXT = UnitType("context", -1, 1)
WHOLE = UnitType("whole", 0, 0)
"""For a network without shared weights, whose one item is the whole sequence."""
UNIT_TYPES = {t.name: t for t in (OWN, PAIR, NEIGHBOURS, WIDE, BEFORE, AFTER, CONTEXT, WHOLE)}

JOINS, APART = "joins", "apart"
BLOCK_ROWS = 4


@dataclass(frozen=True)
class Module:
    name: str
    series: tuple[UnitType, ...]
    """From local to broad."""
    n_slots: int
    n_flags: int
    size: float
    """Its share of the width, units and updates that the settings give."""
    transforms: bool = False
    """One of the lower three, whose decisions rearrange the sentence."""


_BROAD = (BEFORE, AFTER, CONTEXT)
PREP = Module("prep", (PAIR, NEIGHBOURS), 1, 3, 0.5, transforms=True)
PHRASE = Module("phrase", (PAIR, NEIGHBOURS, WIDE, *_BROAD), 1, 3, 1, transforms=True)
CLAUSE = Module("clause", (PAIR, NEIGHBOURS, WIDE, *_BROAD), 1 + BLOCK_ROWS, 3, 1, transforms=True)
ROLES = Module("roles", (OWN, NEIGHBOURS, WIDE, *_BROAD), 1 + BLOCK_ROWS, 6, 1)
INTERCLAUSE = Module("interclause", (NEIGHBOURS, WIDE, *_BROAD), 1 + BLOCK_ROWS, 6, 0.5)
MOOD = Module("mood", (NEIGHBOURS, WIDE, AFTER, CONTEXT), 1 + BLOCK_ROWS, 6, 0.5)
MODULES = {module.name: module for module in (PREP, PHRASE, CLAUSE, ROLES, INTERCLAUSE, MOOD)}


def word_rows(words: list[int], finished: bool) -> list[Row]:
    """For Prep and Phrase."""
    return _with_place([(word,) for word in words], finished)


def block_rows(blocks: list[list[int]], finished: bool, head_copy: bool) -> list[Row]:
    """For Clause. Position 0 holds a copy of the block's last word, which is its head."""
    blank = (0,) * BLOCK_ROWS
    slots = [(words[-1] * head_copy, *words, *blank)[: 1 + BLOCK_ROWS] for words in blocks]
    return _with_place(slots, finished)


def with_clauses(rows: list[Row], clauses: list[int]) -> list[Row]:
    """For the upper three: whether each block opens, resumes or breaks off a clause."""
    previous, following = clauses[:1] + clauses[:-1], clauses[1:] + clauses[-1:]
    return [
        (*row, clause > before, clause < before, after != clause)
        for row, clause, before, after in zip(rows, clauses, previous, following, strict=True)
    ]


def by_clause(clauses: list[int]) -> list[list[int]]:
    """The blocks of each clause. Roles reads each as a sequence of its own."""
    members: list[list[int]] = [[] for _ in range(max(clauses) + 1)]
    for index, clause in enumerate(clauses):
        members[clause].append(index)
    return members


def _with_place(slots: list[Row], finished: bool) -> list[Row]:
    """Flags for the first item, the last of a finished sentence, and the last heard so far."""
    rows = [(*row, 0, 0, 0) for row in slots]
    rows[-1] = (*slots[-1], 0, finished, not finished)
    rows[0] = (*slots[0], 1, *rows[0][-2:])
    return rows
