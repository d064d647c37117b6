"""An annotated sentence as an example parse."""

from itertools import groupby

from parsewave.models.parsec.conversion.grouping import Grouping
from parsewave.models.parsec.conversion.hyphens import with_hyphens_closed
from parsewave.models.parsec.conversion.roles import role_of
from parsewave.models.parsec.conversion.sentences import Sentence, Token
from parsewave.models.parsec.parses import (
    QUESTION,
    STATEMENT,
    UNLABELLED,
    Block,
    Parse,
    clauses_of,
    moves_of,
    split_word,
)


def spoken_words(sentence: Sentence) -> list[tuple[str, Token]]:
    """Each token as it is heard, with its annotation."""
    tokens = with_hyphens_closed(sentence).tokens
    return [(piece, token) for token in tokens for piece in split_word(token.word, "en")]


def to_parse(sentence: Sentence, *, guess: bool = True) -> Parse | None:
    """With `guess`, roles that PropBank does not give are taken from the syntax."""
    grouping = Grouping(with_hyphens_closed(sentence))
    groups = [(owner, list(group)) for owner, group in groupby(grouping.spoken, grouping.owner.get)]
    if not groups:
        return None
    owners = [grouping.owner[members[0]] for _, members in groups]
    heads = [grouping.clause_of(owner) for owner in owners]
    # Where dependencies cross, the clause that cannot be resumed begins anew.
    clauses = clauses_of(moves_of(heads))
    blocks: list[Block] = []
    for n, (owner, (_, members)) in enumerate(zip(owners, groups, strict=True)):
        earlier = [i for i in range(n) if clauses[i] == clauses[n]][::-1]
        role = role_of(grouping, owner, [(owners[i], blocks[i].role) for i in earlier], guess)
        if sentence.arguments is None and not guess:
            role = UNLABELLED  # giving only the easy roles would make them seem the common ones
        blocks.append(_block(grouping, members, role, clauses[n]))
    relations = [grouping.relation_of(heads[clauses.index(n)]) for n in range(max(clauses) + 1)]
    return Parse(sentence.mood or _mood(sentence.tokens), relations, blocks)


def _block(grouping: Grouping, members: list[int], role: str, clause: int) -> Block:
    words: list[str] = []
    runs = []
    for is_number, group in groupby(members, lambda index: grouping.tokens[index].tag == "CD"):
        pieces = [piece for index in group for piece in grouping.pieces[index]]
        if is_number and len(pieces) > 1:
            runs.append((len(words), len(words) + len(pieces)))
        words += pieces
    return Block(role, words, clause, runs)


def _mood(tokens: list[Token]) -> str:
    marks = ""
    for token in reversed(tokens):
        if any(map(str.isalnum, token.word)):
            break
        marks += token.word
    return QUESTION if "?" in marks else STATEMENT if set(marks) & set(".!") else UNLABELLED
