"""Penn-style treebanks, read as they come and reduced to what a listener hears."""

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from nltk.tree import Tree

from parsewave.errors import InputError
from parsewave.models.derivation import OPEN, REDUCE, SHIFT, Derivation, Step, tokens_of
from parsewave.models.parser_settings import MAX_SENTENCE_TOKENS, sentence_too_long
from parsewave.speech.tokens import tokenise

MAX_TREE_DEPTH = 200
TREE_SUFFIXES = {".ptb", ".mrg", ".tree", ".trees", ".parse", ".psd"}
_TOP_LABELS = {"", "ROOT", "TOP", "S1", "VROOT"}
UNSPOKEN_TAGS = {"-NONE-", "CODE", "ID"}
_PART = r"[^\s()]+"  # nltk's own pattern lets a backslash token swallow its bracket
ESCAPED_BRACKET = re.compile(r"-[LR][RSC]B-", re.IGNORECASE)


def read_treebank(
    paths: Iterable[Path], language: str = "en", *, split_hyphens: bool = True
) -> list[Derivation]:
    """Every tree in the files and folders, without function tags, traces or punctuation."""
    derivations = []
    for path in paths:
        found = [
            derivation
            for file in _files_under(path)
            for tree in read_trees(file)
            if (derivation := _sentence(tree, language, split_hyphens))
        ]
        if not found:
            raise InputError(f"{path} holds no bracketed tree with a word in it.")
        if len(longest := max(map(tokens_of, found), key=len)) > MAX_SENTENCE_TOKENS:
            raise InputError(f"{path}: {sentence_too_long(longest)}")
        derivations += found
    return derivations


def _files_under(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(
        file for file in path.rglob("*") if TREE_SUFFIXES & set(map(str.lower, file.suffixes))
    )


def read_treebank_text(path: Path) -> str:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            return file.read()
    except (UnicodeDecodeError, OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read as a UTF-8 treebank: {error}") from None


def read_trees(path: Path) -> Iterator[Tree]:
    text = read_treebank_text(path)

    def fault(position: int, what: str) -> InputError:
        line = text.count("\n", 0, position) + 1
        return InputError(f"{path}, line {line}: {what}.")

    depth = start = 0
    for bracket in re.finditer(r"[()]", text):
        if depth == 0:
            start = bracket.start()
        depth += 1 if bracket.group() == "(" else -1
        if depth < 0:
            raise fault(start, "this ')' closes nothing")
        if depth > MAX_TREE_DEPTH:
            raise fault(start, f"this tree is over {MAX_TREE_DEPTH} deep, or lacks a ')'")
        if depth == 0:
            yield Tree.fromstring(
                text[start : bracket.end()], node_pattern=_PART, leaf_pattern=_PART
            )
    if depth:
        raise fault(start, "this tree lacks a ')'")


def _sentence(tree: Tree, language: str, split_hyphens: bool) -> Derivation:
    def leaf(word: str, tag: str) -> Derivation:
        tokens = tokenise(ESCAPED_BRACKET.sub("", word), language, split_hyphens=split_hyphens)
        return [Step(SHIFT, token, tag) for token in tokens]

    def daughters(node: Tree) -> list[Derivation]:
        walked = (leaf(child, "") if isinstance(child, str) else walk(child) for child in node)
        return [steps for steps in walked if steps]

    def phrase(label: str, parts: list[Derivation]) -> Derivation:
        inside = [step for part in parts for step in part]
        return [Step(OPEN, label), *inside, Step(REDUCE)] if inside else []

    def walk(node: Tree) -> Derivation:
        if node.label() in UNSPOKEN_TAGS:
            return []
        label = re.split(r"[-=|]", node.label())[0]
        if tagged and len(node) == 1 and isinstance(node[0], str):
            return leaf(node[0], label)
        parts = daughters(node)
        if label in _TOP_LABELS:
            return parts[0] if len(parts) == 1 else phrase("X", parts)
        return phrase(label, parts)

    # In a tree without parts of speech, such as our own output, words have sisters.
    tagged = all(len(n) == 1 for n in tree.subtrees() if any(isinstance(c, str) for c in n))
    steps = walk(tree)
    return phrase("X", [steps]) if steps and steps[0].kind == SHIFT else steps
