"""New sentences from the parts of a few examples, so that a part is met in many surroundings."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from random import Random

from parsewave.models.parsec.lexicon import ITSELF, Lexicon
from parsewave.models.parsec.parses import OPEN, Block, Parse, clauses_of, lexical_form, moves_of

_SHARE_SPLICED, _SHARE_SWAPPED = 0.6, 0.3
_ASIDES = ("misc", "connective")  # roles that have no bearing on how a clause goes on


class Recombiner:
    def __init__(self, examples: list[Parse], lexicon: Lexicon, random: Random) -> None:
        self._lexicon, self._random = lexicon, random
        self._alike: dict[Hashable, list[Block]] = defaultdict(list)
        self._endings: dict[Hashable, list[tuple[Parse, int]]] = defaultdict(list)
        for parse in examples:
            for index, block in enumerate(parse.blocks, 1):
                self._alike[self._block_kind(block)].append(block)
                self._endings[self._junction(parse, index)].append((parse, index))

    def variant(self, parse: Parse) -> Parse:
        """It may end as another example does, and have some blocks swapped for others like them."""
        if self._random.random() < _SHARE_SPLICED:
            cut = self._random.randint(1, len(parse.blocks))
            other, start = self._random.choice(self._endings[self._junction(parse, cut)])
            parse = _spliced(parse, cut, other, start)
        blocks = [
            replace(self._random.choice(self._alike[self._block_kind(block)]), clause=block.clause)
            if self._random.random() < _SHARE_SWAPPED
            else block
            for block in parse.blocks
        ]
        return replace(parse, blocks=blocks)

    def _word_kind(self, word: str) -> Hashable:
        features = self._lexicon.entries.get(form := lexical_form(word), [ITSELF])
        return form if ITSELF in features else tuple(features)

    def _block_kind(self, block: Block) -> Hashable:
        return block.role, self._word_kind(block.prepared()[0])

    def _junction(self, parse: Parse, n_blocks: int) -> Hashable:
        """What two sentences must share after these many blocks, for one to go on as the other."""
        before, after = parse.blocks[:n_blocks], parse.blocks[n_blocks:]
        last = before[-1]
        return (
            parse.mood,
            tuple(b.role for b in before if b.clause == last.clause and b.role not in _ASIDES),
            self._word_kind(last.words[-1]) if last.role == "action" else None,
            any(block.clause < last.clause for block in after),  # it is embedded
            last.clause == 0 and parse.relations[0] != "clause",  # the main clause is to come
        )


def _spliced(first: Parse, cut: int, second: Parse, start: int) -> Parse:
    def parts(parse: Parse) -> list[tuple[Block, str, str]]:
        moves = moves_of([block.clause for block in parse.blocks])
        return [(b, m, parse.relations[b.clause]) for b, m in zip(parse.blocks, moves, strict=True)]

    blocks, moves, relations = zip(*parts(first)[:cut], *parts(second)[start:], strict=True)
    return Parse(
        first.mood,
        [relation for n, relation in enumerate(relations) if moves[n] == OPEN or not n],
        [
            replace(b, clause=clause)
            for b, clause in zip(blocks, clauses_of(list(moves)), strict=True)
        ],
    )
