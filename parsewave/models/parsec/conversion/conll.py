"""CoNLL-U dependencies, plain or with a column of PropBank spans for each predicate."""

import re
from collections.abc import Iterator
from itertools import groupby

from parsewave.errors import InputError
from parsewave.models.parsec.conversion.sentences import Sentence, Token
from parsewave.models.parsec.parses import QUESTION, STATEMENT, UNLABELLED

_MOODS = dict.fromkeys(("q", "wh"), QUESTION) | dict.fromkeys(("multiple", "other"), UNLABELLED)
_PENN_TAGS = dict(
    pair.split("=")
    for pair in """ADJ=JJ ADP=IN ADV=RB AUX=VB CCONJ=CC DET=DT INTJ=UH NOUN=NN NUM=CD PART=RP
    PRON=PRP PROPN=NNP PUNCT=. SCONJ=IN SYM=SYM VERB=VB X=FW""".split()
)
_SPAN = re.compile(r"(?:\(([^()*]+))?\*(\))?")


def read_conll(text: str, source: str) -> Iterator[Sentence]:
    numbered = enumerate(text.split("\n"), 1)
    for is_blank, lines in groupby(numbered, lambda pair: not pair[1].strip()):
        if not is_blank and (sentence := _sentence(list(lines), source)):
            yield sentence


def _sentence(lines: list[tuple[int, str]], source: str) -> Sentence | None:
    notes, rows = {}, []
    for number, line in lines:
        if line.startswith("#"):
            key, _, value = line[1:].partition("=")
            notes[key.strip()] = value.strip()
        elif not re.match(r"\d+[-.]\d+\t", line):  # a contraction's range, or an empty node
            rows.append((f"{source}, line {number}", line.rstrip().split("\t")))
    if not rows:
        return None
    tokens = []
    for number, (place, cells) in enumerate(rows, 1):
        if len(cells) < 8 or len(cells) != len(rows[0][1]) or cells[0] != str(number):
            raise InputError(f"{place}: expected token {number} in CoNLL-U's columns, with tabs.")
        _, word, lemma, universal, penn, _, head, relation = cells[:8]
        if not head.isdecimal() or int(head) > len(rows):
            raise InputError(f"{place}: the head '{head}' is no token of this sentence.")
        tag = penn if re.fullmatch(r"[A-Z]+\$?", penn) else _PENN_TAGS.get(universal, "FW")
        tokens.append(Token(word, tag, int(head) - 1, relation, lemma.strip("_")))
    _check_tree(tokens, rows[0][0])
    mood = _MOODS.get(notes["s_type"], STATEMENT) if "s_type" in notes else ""
    first = rows[0][1]
    has_roles = len(first) == 9 or (len(first) > 9 and _SPAN.fullmatch(first[9]))
    return Sentence(notes.get("sent_id", ""), tokens, mood, _arguments(rows) if has_roles else None)


def _check_tree(tokens: list[Token], place: str) -> None:
    rooted = {-1}
    for index in range(len(tokens)):
        path = set()
        while index not in rooted:
            if index in path:
                raise InputError(f"{place}: this sentence's heads run in a circle.")
            path.add(index)
            index = tokens[index].head
        rooted |= path


def _arguments(rows: list[tuple[str, list[str]]]) -> dict[int, dict[int, str]]:
    arguments = {}
    for column in range(9, len(rows[0][1])):
        labels, label = {}, None
        for index, (place, cells) in enumerate(rows):
            if not (span := _SPAN.fullmatch(cells[column])):
                raise InputError(f"{place}: '{cells[column]}' is no role span such as (ARG0*).")
            if label := span[1] or label:
                labels[index] = label
            label = None if span[2] else label
        if verbs := [index for index, label in labels.items() if label == "V"]:
            arguments[verbs[0]] = labels
    return arguments
