"""Written words to the tokens that a model reads, the same way in training and in use.

Listeners hear neither case nor punctuation, so tokens carry neither.
"""

import re
import unicodedata

ENGLISH_CLITICS = ("n't", "'s", "'ll", "'m", "'d", "'re", "'ve")
_ENGLISH_FUSED = {
    "cannot": ["can", "not"],
    "gonna": ["gon", "na"],
    "wanna": ["wan", "na"],
    "gotta": ["got", "ta"],
}
# 0x1A is what some exports leave in place of a curly apostrophe.
_PLAIN_MARKS = str.maketrans(dict.fromkeys("’‘ʼ`´′\x1a", "'") | dict.fromkeys("‐‑", "-"))
_SPOKEN_SYMBOLS = "$%&£€"
_SYMBOL = re.compile(f"([{_SPOKEN_SYMBOLS}])")


def is_spoken(character: str) -> bool:
    """Whether a character stands for sound: a letter, a digit, an accent or a sign such as %."""
    return unicodedata.category(character)[0] in "LNM" or character in _SPOKEN_SYMBOLS


def strip_punctuation(word: str) -> str:
    """The word from its first spoken character to its last; empty if it has none."""
    spoken = [index for index, character in enumerate(word) if is_spoken(character)]
    return word[spoken[0] : spoken[-1] + 1] if spoken else ""


def normalise(word: str) -> str:
    """Lower case, plain apostrophes, and no punctuation at the ends but a clitic's apostrophe."""
    word = unicodedata.normalize("NFKC", word.translate(_PLAIN_MARKS)).lower().strip()
    return word if word in ENGLISH_CLITICS else strip_punctuation(word)


def tokenise(word: str, language: str = "en", *, split_hyphens: bool = True) -> list[str]:
    """Tokens of one word, as in the Penn Treebank: "Don't" gives ["do", "n't"]."""
    pieces = re.split(r"[\s/–—-]+" if split_hyphens else r"\s+", normalise(word))
    parts = [normalise(part) for piece in pieces for part in _SYMBOL.split(piece)]
    if language != "en":
        return [part for part in parts if part]
    return [token for part in parts if part for token in _split_clitics(part)]


def _split_clitics(word: str) -> list[str]:
    clitics: list[str] = []
    while clitic := next((c for c in ENGLISH_CLITICS if word.endswith(c) and word != c), None):
        clitics.insert(0, clitic)
        word = word.removesuffix(clitic)
    return _ENGLISH_FUSED.get(word, [word]) + clitics
