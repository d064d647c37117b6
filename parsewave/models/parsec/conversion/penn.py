"""Penn-style trees as dependencies, with the roles of a PropBank `.prop` file if there is one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nltk.tree import Tree

from parsewave.errors import InputError
from parsewave.models.parsec.conversion.sentences import Sentence, Token
from parsewave.models.treebank import ESCAPED_BRACKET, UNSPOKEN_TAGS
from parsewave.speech.tokens import is_spoken

_BE = frozenset("be am is are was were been being 's 'm 're".split())
_CLAUSES = ("S", "SBAR", "SBARQ", "SINV", "SQ", "VP", "RRC")
_NOUN_PHRASES = ("NP", "NML", "NX", "NAC", "WHNP", "QP")
_ASIDES = {"INTJ": "discourse", "UH": "discourse", "EDITED": "reparandum", "PRN": "parataxis"}
_FUNCTIONS = ("TMP", "LOC", "DIR", "MNR", "PRP", "DTV", "BNF", "LGS")
_POINTER = re.compile(r"(\d+:\d+(?:[*,;]\d+:\d+)*)-(.+)")


class _Phrase(NamedTuple):
    label: str
    functions: list[str]
    head: int
    is_word: bool


def read_penn(
    trees: Iterable[Tree], source: str, propositions: str | None = None, their_source: str = ""
) -> Iterator[Sentence]:
    lines = defaultdict(list)
    for number, line in enumerate((propositions or "").split("\n"), 1):
        if cells := line.split():
            if len(cells) < 7 or not (cells[1] + cells[2]).isdecimal():
                raise InputError(
                    f"{their_source}, line {number}: this is no PropBank pointer line."
                )
            lines[int(cells[1])].append((f"{their_source}, line {number}", cells))
    number = -1
    for number, tree in enumerate(trees):
        if any(len(n) != 1 for n in tree.subtrees() if any(isinstance(c, str) for c in n)):
            raise InputError(f"{source}, tree {number + 1}: its words have no parts of speech.")
        tokens: list[Token] = []
        _walk(tree, tokens)
        arguments = dict(_proposition(tree, *line) for line in lines.get(number, []))
        yield Sentence(source, tokens, "", None if propositions is None else arguments)
    if lines and max(lines) > number:
        raise InputError(f"{lines[max(lines)][0][0]}: {source} has no tree {max(lines)}.")


def _proposition(tree: Tree, place: str, cells: list[str]) -> tuple[int, dict[int, str]]:
    leaves = tree.treepositions("leaves")
    labels: dict[int, str] = {}
    for pointers, label in (m.groups() for cell in cells[6:] if (m := _POINTER.fullmatch(cell))):
        for terminal, height in re.findall(r"(\d+):(\d+)", pointers):
            if int(terminal) >= len(leaves) or int(height) >= len(leaves[int(terminal)]):
                raise InputError(f"{place}: the tree has no node {terminal}:{height}.")
            node = leaves[int(terminal)][: -1 - int(height)]
            if not label.startswith("LINK"):
                labels |= {i: label for i, leaf in enumerate(leaves) if leaf[: len(node)] == node}
    return int(cells[2]), labels


def _walk(node: Tree, tokens: list[Token]) -> _Phrase | None:
    """Appends a token for every leaf, since pointers count traces too. None if nothing is said."""
    label, *functions = re.split(r"(?<=.)[-=]", node.label())
    if len(node) == 1 and isinstance(node[0], str):
        word = "" if node.label() in UNSPOKEN_TAGS else ESCAPED_BRACKET.sub("", node[0])
        tokens.append(Token(word, label, -1, "root"))
        said = any(map(is_spoken, word))
        return _Phrase(label, [], len(tokens) - 1, True) if said else None
    parts = [part for child in node if (part := _walk(child, tokens))]
    if not parts:
        return None
    head = _head(label, parts, tokens)
    conjunction = None
    for part in parts:
        token = tokens[part.head]
        if part.head > head.head and part.label in ("CC", "CONJP") and part != parts[-1]:
            conjunction = token
            token.head, token.relation = head.head, "cc"
        elif part != head:
            token.head, token.relation = head.head, _relation(label, part, head, parts, tokens)
            # In "and then left", the conjunct is the verb phrase.
            if conjunction and not (head.label in _CLAUSES and part.label not in _CLAUSES):
                conjunction.head, token.relation, conjunction = part.head, "conj", None
    own = tokens[head.head]
    own.function = own.function or next((f for f in functions if f in _FUNCTIONS), "")
    return _Phrase(label, functions, head.head, False)


def _head(label: str, parts: list[_Phrase], tokens: list[Token]) -> _Phrase:
    """The content word, as in Universal Dependencies: the noun of a PP, and not an auxiliary."""
    parts = [part for part in parts if part.label not in _ASIDES] or parts
    words = [part for part in parts if part.is_word]
    phrases = [part for part in parts if not part.is_word]

    def first(*labels: str) -> list[_Phrase]:
        return [part for part in parts if part.label in labels]

    verbs = [part for part in words if part.label.startswith(("VB", "MD"))]
    if label in _CLAUSES:
        predicates = [part for part in phrases if "PRD" in part.functions]
        # "be" is a copula, unless its predicate is a clause.
        if verbs and tokens[verbs[0].head].word.lower() in _BE:
            verbs = [part for part in predicates if part.label not in _CLAUSES] + verbs
        main = [part for part in first(*_CLAUSES) if not part.functions]
        if label != "VP":
            main = [part for part in main if part.label != "SBAR"] or main
        return (first("VP") or verbs or predicates or main or first(*_CLAUSES) or parts)[0]
    if label in ("PP", "WHPP"):
        objects = [part for part in phrases if part.label not in ("ADVP", "CONJP")]
        after = [part for part in objects if words and part.head > words[0].head]
        return (after or objects or parts[::-1])[0]
    if label in (*_NOUN_PHRASES, "ADJP", "ADVP", "WHADJP", "WHADVP"):
        content = [part for part in words if part.label not in ("POS", "CC")]
        inner = first(*_NOUN_PHRASES) if label in _NOUN_PHRASES else first(label)
        if re.fullmatch(r".*NN\w* CC NN\w*", " ".join(part.label for part in parts)):
            return parts[-3]  # "cats and dogs", which has no inner brackets
        if content and not (inner and parts[0] == inner[0] and content[-1].label[:2] == "RB"):
            return content[-1] if content[-1].label != "DT" or not inner else inner[-1]
        return (inner or parts)[0]
    return (first(*_CLAUSES) or parts)[0]


def _relation(
    label: str, part: _Phrase, head: _Phrase, parts: list[_Phrase], tokens: list[Token]
) -> str:
    before = part.head < head.head
    if part.label in _ASIDES:
        return _ASIDES[part.label]
    if part.label == "POS":
        return "case"
    if part.label == "CC" and not (before and label in _NOUN_PHRASES):
        return "cc"
    if label in ("PP", "WHPP") and before and (part.is_word or part.label == "ADVP"):
        return "mark" if head.label in _CLAUSES else "case"
    if label not in _CLAUSES:
        if before and (head.is_word or part.is_word):
            return "compound"
        if part.label in _CLAUSES:
            return "acl" if label in _NOUN_PHRASES else "ccomp"
        if part.label == head.label and any(other.label == "CC" for other in parts):
            return "conj"
        return "nmod" if label in _NOUN_PHRASES else "obl"
    if part.label.startswith(("VB", "MD")):
        if head.label != "VP":
            return "cop"
        is_passive = tokens[head.head].tag == "VBN" and tokens[part.head].word.lower() in _BE
        return "aux:pass" if is_passive else "aux"
    if part.label in ("TO", "IN") or (label == "SBAR" and part.label == "DT"):
        return "mark"
    if part.label in ("PRT", "RP"):
        return "compound:prt"
    if "SBJ" in part.functions:
        return "csubj" if part.label in _CLAUSES else "nsubj"
    if part.label in _CLAUSES:
        return "conj" if part.label == head.label and not part.functions else "advcl"
    if part.label in ("ADVP", "RB", "WHADVP"):
        return "advmod"
    if "PRD" in part.functions:
        return "xcomp"
    if part.label in _NOUN_PHRASES and not part.functions:
        later = parts[parts.index(part) + 1 :]
        two = label == "VP" and any(p.label == "NP" and not p.functions for p in later)
        return "iobj" if two else "obj"
    return "obl"
