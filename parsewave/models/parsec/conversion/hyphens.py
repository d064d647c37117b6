"""Hyphenated words, which corpora split and PARSEC hears whole."""

from dataclasses import replace

from parsewave.models.parsec.conversion.sentences import Sentence, Token


def with_hyphens_closed(sentence: Sentence) -> Sentence:
    """Corpora split "well-known" in three. The whole word goes to its highest part."""
    tokens = [replace(token) for token in sentence.tokens]
    start = 0
    for end in range(len(tokens)):
        following = tokens[end + 1 : end + 3]
        if tokens[end].tag == "HYPH" and end > start:
            continue
        if (
            len(following) == 2
            and (following[0].tag, following[0].word) == ("HYPH", "-")
            and all(any(map(str.isalnum, token.word)) for token in (tokens[end], following[1]))
        ):
            continue
        parts = range(start, end + 1)
        if len(parts) > 1:
            top = next(i for i in reversed(parts[::2]) if tokens[i].head not in parts[::2])
            word = "".join(tokens[i].word for i in parts)
            for index, token in enumerate(tokens):
                if index in parts and index != top:
                    token.word = ""
                elif token.head in parts and not _is_above(tokens, index, top):
                    token.head = top
            tokens[top].word, tokens[top].lemma = word, ""
        start = end + 1
    return replace(sentence, tokens=tokens)


def _is_above(tokens: list[Token], upper: int, index: int) -> bool:
    while index not in (upper, -1):
        index = tokens[index].head
    return index == upper
