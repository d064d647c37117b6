"""A tree as the top-down sequence of parser actions that generates it."""

from collections.abc import Iterable
from typing import NamedTuple

# A model's actions are numbered SHIFT, REDUCE, then OPEN + i for its i-th label.
SHIFT, REDUCE, OPEN = 0, 1, 2


class Step(NamedTuple):
    """One action: generate the token `text`, open the label `text`, or close a constituent."""

    kind: int
    text: str = ""
    tag: str = ""
    """The token's part of speech, where a treebank gave one."""


Derivation = list[Step]


def tokens_of(derivation: Iterable[Step]) -> list[str]:
    return [step.text for step in derivation if step.kind == SHIFT]


def bracketed(derivation: Iterable[Step]) -> str:
    """The tree on one line, with any constituent that is still open closed at the end."""
    parts, depth = [], 0
    for step in derivation:
        if step.kind == SHIFT:
            parts.append(" " + step.text.replace("(", "-LRB-").replace(")", "-RRB-"))
        else:
            parts.append(f" ({step.text}" if step.kind == OPEN else ")")
            depth += 1 if step.kind == OPEN else -1
    return "".join(parts).lstrip() + ")" * depth


def spans_of(derivation: Iterable[Step]) -> list[tuple[str, int, int]]:
    """(label, first token, one past the last token) of every closed constituent."""
    spans, opened, position = [], [], 0
    for step in derivation:
        if step.kind == SHIFT:
            position += 1
        elif step.kind == OPEN:
            opened.append((step.text, position))
        else:
            spans.append((*opened.pop(), position))
    return spans
