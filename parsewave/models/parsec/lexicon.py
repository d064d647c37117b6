"""Words' binary features: those that a lexicon lists, and those read off any word's spelling."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from parsewave.errors import InputError
from parsewave.models.parsec.notation import uncommented_lines
from parsewave.models.parsec.parses import ALPHANUM, lexical_form, split_word
from parsewave.speech.lexicon import listed_frequencies

ITSELF = "="
"""In a lexicon, gives each word of its line a feature that no other word has."""
FILLER = "filler"
UNKNOWN = "unknown:"  # a lexicon's own features have no colon
_FEATURE = re.compile(r"[^\s,;|:#]+")
_ENDINGS = ("s", "ed", "ing", "ly", "er", "est", "ness", "'s", "ion")


@dataclass(frozen=True)
class Lexicon:
    entries: dict[str, list[str]]
    language: str = "en"
    spelling: bool = False
    """Whether listed words have spelling features too."""

    def features(self, form: str) -> list[str]:
        if form == ALPHANUM:
            return [*self.entries.get(form, []), ITSELF + form]
        if listed := self.entries.get(form):
            listed = [name + form if name == ITSELF else name for name in listed]
            return listed + spelling_features(form, self.language) if self.spelling else listed
        if not self.spelling:  # then the networks know little of spelling, so a listed word helps
            stand_in = ALPHANUM if form[0].isdigit() else re.split("[-/]", form)[-1]
            if stand_in in self.entries:
                return self.features(stand_in)
        return self.features_if_unlisted(form)

    def features_if_unlisted(self, form: str) -> list[str]:
        last_part = re.split("[-/]", form)[-1]
        inherited = self.entries.get(last_part, []) if last_part != form else []
        parts = [f"part:{name}" for name in inherited if name != ITSELF]
        return [UNKNOWN, *parts, *spelling_features(form, self.language)]


def spelling_features(form: str, language: str) -> list[str]:
    """A word's shape and ending and, in English, which of its relatives are in use."""
    shape = re.sub(r"\d", "9", re.sub(r"[^\W\d]+", "a", form))
    names = [f"shape:{re.sub('9{5,}', '99999', shape)[:6]}"]
    if len(form) <= 3:
        names.append(f"length:{len(form)}")
    if form[-1].isalpha():
        names += [f"ends:{form[-size:]}" for size in (1, 2, 3, 4) if size + 1 < len(form)]
    return names + _family_features(form) if language == "en" and form.isalpha() else names


def _family_features(word: str) -> list[str]:
    """Only a verb has a common -ing form, and only an adjective a common -ly or -est."""
    frequencies = _english_frequencies()
    own = frequencies.get(word, 1e-8)
    names = [f"frequency:{sum(own > 10.0**power for power in range(-8, -2))}"]

    def frequency(stems: list[str], ending: str) -> float:
        return max(frequencies.get(stem + ending, 0.0) for stem in stems)

    stem, own_ending = word, ""
    for ending in ("ing", "ed", "ly", "s"):
        if len(bare := word.removesuffix(ending)) > 2 and bare != word:
            bases = [bare, bare + "e", re.sub("ie?$", "y", bare), re.sub(r"(.)\1$|e$", r"\1", bare)]
            base = max(bases, key=lambda base: frequencies.get(base, 0.0))
            if frequencies.get(base, 0.0) > own / 50:
                stem, own_ending = base, ending
                names.append(f"inflected:{ending}")
            break
    stems = [stem, stem.removesuffix("e"), stem + stem[-1], re.sub("y$", "i", stem)]
    for ending in _ENDINGS:
        spellings = [stem, re.sub("y$", "ie", stem), re.sub("(?<=[hsx])$", "e", stem)]
        ratio = frequency(spellings if ending[-1] == "s" != ending[-2:-1] else stems, ending) / own
        if ending != own_ending:
            names += [f"with-{ending}:{least}" for least in (0.005, 0.05, 0.5) if ratio > least]
    return names


@cache
def _english_frequencies() -> dict[str, float]:
    return listed_frequencies("en")


def read_entries(text: str, source: str, language: str = "en") -> dict[str, list[str]]:
    """Lines of `words: features`. A word on several lines has the features of them all."""
    entries: dict[str, dict[str, None]] = defaultdict(dict)
    for number, line in uncommented_lines(text):
        before, _, after = line.rpartition(":")
        words, features, place = before.split(), after.split(), f"{source}, line {number}"
        if not words or not features:
            raise InputError(f"{place}: write words, a colon and features, as in 'form map: noun'.")
        for feature in features:
            if not _FEATURE.fullmatch(feature):
                raise InputError(f"{place}: '{feature}' is no feature. Put spaces between them.")
        for word in words:
            tokens = split_word(word, language)
            if len(tokens) != 1 or word.endswith(":"):
                raise InputError(f"{place}: '{word}' is not one token; it is read as {tokens}.")
            entries[lexical_form(tokens[0])] |= dict.fromkeys(features)
    if not entries:
        raise InputError(f"{source} lists no word.")
    return {word: list(features) for word, features in entries.items()}


def written_entries(entries: dict[str, list[str]]) -> str:
    """Words with the same features share a line."""
    groups = defaultdict(list)
    for word, features in sorted(entries.items()):
        groups[" ".join(features)].append(word)
    return "".join(f"{' '.join(words)}: {features}\n" for features, words in groups.items())
