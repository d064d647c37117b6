"""The processor from words to the metrics of all chosen models and beams."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from parsewave.errors import InputError
from parsewave.models.language_model import (
    HUGGING_FACE,
    LanguageModel,
    load_model,
    require_language,
)
from parsewave.models.parser_settings import MAX_SENTENCE_TOKENS, ParserSettings, sentence_too_long
from parsewave.speech.tokens import tokenise
from parsewave.speech.words import Word

_WORK_PER_PROCESS = 40_000  # words times k: about three seconds, which pays for starting one


def load_models(settings: ParserSettings, language: str) -> list[LanguageModel]:
    models = [load_model(name) for name in dict.fromkeys(settings.models)]
    names = [model.name for model in models]
    for model in models:
        require_language(model, language)
        if names.count(model.name) > 1:
            raise InputError(f"Two models are named {model.name}. Rename one's folder.")
    return models


class WordMetrics:
    def __init__(self, settings: ParserSettings, language: str) -> None:
        models = load_models(settings, language)
        self._parsers = [model.parser(settings.k, settings.fast_track) for model in models]
        self.fingerprints = {model.name: model.fingerprint for model in models}
        self.reads_across_sentences = any(name.startswith(HUGGING_FACE) for name in settings.models)
        # Compile and page in now, not during the first word.
        for model in models:
            warming = model.parser(10)
            for word in ("they", "saw", "it"):
                warming.step(word)

    def step(self, word: Word) -> dict[str, float]:
        values: dict[str, float] = {}
        for parser in self._parsers:
            if word.starts_sentence:
                parser.end_sentence()
            if word.lead:
                parser.step(word.lead)
            values |= parser.step(word.reading)
        return values

    def hear(self, pitch: np.ndarray) -> None:
        """Pitch frames of the sentence so far, for the parsers that take them."""
        for parser in self._parsers:
            if hear := getattr(parser, "hear", None):
                hear(pitch)

    def parses(self) -> dict[str, str]:
        """The sentence so far in brackets, from each model that parses."""
        described = zip(self.fingerprints, self._parsers, strict=True)
        return {name: text for name, parser in described if (text := parser.describe())}


def check_sentence_lengths(words: list[Word], language: str) -> None:
    """Refuse now what the parser would refuse later."""
    first = n_tokens = 0
    for index, word in enumerate(words):
        if word.starts_sentence is not False:
            first, n_tokens = index, 0
        n_tokens += len(tokenise(f"{word.lead} {word.reading}", language))
        if n_tokens > MAX_SENTENCE_TOKENS:
            raise sentence_too_long([word.text for word in words[first : first + 6]])


def processes_for(work: int) -> int:
    """How many processes pay off, for this many words times k."""
    if work < 2 * _WORK_PER_PROCESS:
        return 1
    from joblib import cpu_count

    return int(min(cpu_count(), work // _WORK_PER_PROCESS))


def compute_metrics(
    words: list[Word], settings: ParserSettings, language: str, n_jobs: int | None = None
) -> Iterator[dict[str, float]]:
    """Each word's metrics in order, with sentences spread over processes if the text is long."""
    load_models(settings, language)
    check_sentence_lengths(words, language)
    own = [name for name in settings.models if not name.startswith(HUGGING_FACE)]
    n_jobs = n_jobs or processes_for(len(words) * max(settings.k) * len(own))
    if n_jobs <= 1 or not own:
        yield from map(WordMetrics(settings, language).step, words)
        return
    from joblib import Parallel, delayed

    size = min(len(words) // (8 * n_jobs), _WORK_PER_PROCESS // max(settings.k))
    cuts = [0]
    for index, word in enumerate(words):
        if word.starts_sentence and index > cuts[-1] + size:
            cuts.append(index)
    spread = settings.model_copy(update={"models": own})
    parts = Parallel(n_jobs, return_as="generator")(
        delayed(_metrics_of)(words[start:end], spread, language)
        for start, end in pairwise([*cuts, len(words)])
    )
    # These read across sentences, so they stay in one process.
    others = [name for name in settings.models if name not in own]
    in_order = WordMetrics(settings.model_copy(update={"models": others}), language)
    previous: dict[str, float] = {}
    for start, part in zip(cuts, parts, strict=True):
        # A part's first change in entropy was taken from zero, unless words led up to it.
        for name in part[0] if previous and not words[start].lead else ():
            if name.endswith("_entropy_delta"):
                part[0][name] -= previous[name.removesuffix("_delta")]
        previous = part[-1]
        for index, values in enumerate(part, start):
            yield values | in_order.step(words[index])


def _metrics_of(
    words: list[Word], settings: ParserSettings, language: str
) -> list[dict[str, float]]:
    return list(map(WordMetrics(settings, language).step, words))
