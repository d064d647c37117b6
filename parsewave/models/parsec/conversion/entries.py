"""A lexicon from the parts of speech that a corpus gives its words."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from parsewave.models.parsec.conversion.sentences import Token
from parsewave.models.parsec.lexicon import FILLER, ITSELF
from parsewave.models.parsec.parses import ALPHANUM, lexical_form

_LEAST_FOR_OWN_FEATURE = 6
_FILLERS = ("uh", "um", "er", "erm")


def build_entries(words: Iterable[tuple[str, Token]]) -> dict[str, list[str]]:
    tags: dict[str, Counter[str]] = defaultdict(Counter)
    lemmas: dict[str, Counter[str]] = defaultdict(Counter)
    for word, token in words:
        tags[lexical_form(word)][token.tag] += 1
        if token.tag.startswith("VB") and token.lemma.isalpha():
            lemmas[lexical_form(word)][token.lemma.lower()] += 1
    verbs: Counter[str] = Counter()
    for counts in lemmas.values():
        verbs.update(counts)

    entries = {}
    for form, counts in tags.items():
        total = counts.total()
        features = [f"mostly-{counts.most_common(1)[0][0]}"]
        features += sorted(tag for tag, count in counts.items() if count >= 0.02 * total)
        features.append(ITSELF if total >= _LEAST_FOR_OWN_FEATURE else f"seen-{min(total, 3)}")
        for lemma, _ in lemmas[form].most_common(1):
            features += [f"verb-{lemma}"] * (verbs[lemma] >= _LEAST_FOR_OWN_FEATURE)
        entries[form] = features + [FILLER] * (form in _FILLERS)
    return entries | {ALPHANUM: ["mostly-CD", "CD"]}
