"""How well parses agree with the right ones. Labels that those do not give are not scored."""

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

from parsewave.models.parsec.parses import UNLABELLED, Block, Parse


def is_right(gold: Parse, parse: Parse) -> bool:
    """Whether the mood, the clauses, their relations, the blocks and their roles all agree."""

    def labels(one: Parse) -> list[str]:
        return [one.mood, *one.relations, *(block.role for block in one.blocks)]

    return _structure(gold) == _structure(parse) and all(
        wanted in (given, UNLABELLED)
        for wanted, given in zip(labels(gold), labels(parse), strict=True)
    )


def score_parses(pairs: Iterable[tuple[Parse, Parse]]) -> dict[str, float | None]:
    """Percentages for pairs of a right parse and another of the same tokens; None if unlabelled."""
    right: Counter[str] = Counter()
    asked: Counter[str] = Counter()

    def count(name: str, n_right: int, n_asked: int = 1) -> None:
        right[name] += n_right
        asked[name] += n_asked

    for gold, parse in pairs:
        wanted, given = _by_span(gold), _by_span(parse)
        shared = wanted.keys() & given.keys()
        count("block_f1", 2 * len(shared), len(wanted) + len(given))
        for span in shared:
            if wanted[span].role != UNLABELLED:
                count("roles", wanted[span].role == given[span].role)
        if gold.mood != UNLABELLED:
            count(f"mood {gold.mood}", gold.mood == parse.mood)
        count("structure", _structure(gold) == _structure(parse))
        count("exact", is_right(gold, parse))

    shares = {name: 100 * right[name] / asked[name] for name in asked}
    moods = {name: share for name, share in sorted(shares.items()) if name.startswith("mood ")}
    shares |= {"balanced_mood": sum(moods.values()) / len(moods)} if moods else {}
    names = ["exact", "structure", "block_f1", "roles", "balanced_mood", *moods]
    return {name.replace(" ", "_"): shares.get(name) for name in names}


def _structure(parse: Parse) -> list[tuple[int, int]]:
    return [(len(block.words), block.clause) for block in parse.blocks]


def _by_span(parse: Parse) -> dict[tuple[int, int], Block]:
    ends = accumulate(len(block.words) for block in parse.blocks)
    return {(end - len(b.words), end): b for end, b in zip(ends, parse.blocks, strict=True)}
