"""Word frequencies and word classes."""

import math
from functools import cache

import wordfreq

from parsewave.errors import InputError
from parsewave.speech.tokens import ENGLISH_CLITICS, tokenise

RAREST_FREQUENCY = 1e-8
"""Where the frequency lists end; a word that they lack is given this."""

CONTENT, FUNCTION = "content", "function"

_ENGLISH_FUNCTION_WORDS = frozenset(ENGLISH_CLITICS) | frozenset(
    """
    a an the this that these those some any no every each either neither another other all both
    few many much more most less least several such own enough
    i me my mine myself you your yours yourself yourselves he him his himself she her hers herself
    it its itself we us our ours ourselves they them their theirs themselves one oneself thou thee
    thy somebody someone something anybody anyone anything everybody everyone everything nobody
    none nothing somewhere anywhere everywhere nowhere there here then
    who whom whose which what when where why how whoever whichever whatever whenever wherever
    however
    about above across after against along amid among amongst around as at away before behind
    below beneath beside besides between beyond by despite down during except for from in inside
    into like near of off on onto out outside over per since through throughout till to toward
    towards under underneath unlike until unto up upon via with within without
    and or but nor so yet because although though if unless whether while whilst whereas than lest
    be am is are was were been being have has had having do does did can could may might must
    shall should will would ought ca wo sha ai
    not never ever even just too again oh ah alas uh um yes yeah &
    """.split()
)


def word_frequency(word: str, language: str) -> float:
    """The word's share of running text."""
    try:
        return float(wordfreq.word_frequency(word, language, minimum=RAREST_FREQUENCY))
    except (LookupError, ValueError):
        raise InputError(f"There is no word frequency list for language '{language}'.") from None
    except ImportError as error:
        raise InputError(f"Word frequencies for '{language}' need {error.name}.") from None


def listed_frequencies(language: str) -> dict[str, float]:
    return dict(wordfreq.get_frequency_dict(language))


def log_frequency(word: str, language: str) -> float:
    """On the Zipf scale: log10 of occurrences per billion words."""
    return math.log10(word_frequency(word, language)) + 9


@cache
def typical_log_frequency(language: str) -> float:
    """The mean of `log_frequency` over running text."""
    # Band i of the list holds the words of frequency 10 ** (-i / 100).
    bands = wordfreq.get_frequency_list(language)
    mass = [len(band) * 10 ** (-number / 100) for number, band in enumerate(bands)]
    return float(9 - sum(number / 100 * share for number, share in enumerate(mass)) / sum(mass))


def word_class(word: str, language: str) -> str:
    """By a list of closed-class words; empty for a language with no list."""
    if language != "en":
        return ""
    return FUNCTION if _ENGLISH_FUNCTION_WORDS.issuperset(tokenise(word)) else CONTENT
