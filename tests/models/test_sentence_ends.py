from dataclasses import replace

import numpy as np
import pytest

from parsewave import InputError
from parsewave.models.derivation import OPEN
from parsewave.models.sentence_ends import SentenceEnds
from parsewave.speech.words import LONGEST_UNMARKED_SENTENCE, Word
from tests.models.toy import parser_of, random_model


def spoken(text):
    """Words of 0.3 s; a number is a pause in seconds."""
    words, time = [], 0.0
    for piece in text.split():
        if piece.isalpha():
            words.append(Word(piece, piece, onset=time, offset=time + 0.3))
        time += 0.3 if piece.isalpha() else float(piece)
    return words


def starts(words):
    decided = map(SentenceEnds("rnng", "en").step, words)
    return [index for index, word in enumerate(decided) if word.starts_sentence]


@pytest.mark.parametrize("kind", ["rnng", "lstm"])
def test_ending_and_going_on_share_all_the_probability(kind):
    model = random_model(kind, spread=0.2)
    model.weights["actions.bias"][OPEN:] -= 12  # so few trees are likely that the beam holds them

    def after_two_words():
        parser = parser_of(model, 500)
        parser.step_tokens(["the", "cat"])
        return parser

    def probability(parser, token):
        values = parser.step_tokens([token])
        return np.exp(-next(x for name, x in values.items() if name.endswith("surprisal")))

    asked, going_on = after_two_words(), {}
    end = asked.end_probability()
    for token in model.vocabulary.tokens:
        going_on[token] = probability(after_two_words(), token)
    assert 0.05 < end == pytest.approx(1 - sum(going_on.values()), abs=1e-3)
    assert probability(asked, "saw") == going_on["saw"]


def test_the_parser_decides_a_middling_pause():
    assert starts(spoken("the girl opened the door of her room 0.4 he was asleep")) == [0, 8]
    assert starts(spoken("the girl opened the 0.4 door of her room")) == [0]
    assert starts(spoken("she opened the door he was 2 asleep")) == [0, 6]


def test_given_starts_and_new_segments_are_kept():
    words = spoken("she opened 2 the door and left")
    words[1:3] = replace(words[1], starts_sentence=True), replace(words[2], starts_sentence=False)
    words[4:] = replace(words[4], onset=np.nan, offset=np.nan), replace(words[5], segment="2")
    assert starts(words) == [0, 1, 5]


def test_speech_without_pauses_is_never_too_long_for_the_parser():
    assert starts(spoken("the old man and " * 26)) == [0, LONGEST_UNMARKED_SENTENCE]


def test_another_language_is_refused():
    with pytest.raises(InputError, match="is for language 'en'"):
        SentenceEnds("rnng", "de")
