import pytest
from hypothesis import given
from hypothesis import strategies as st

from parsewave import InputError
from parsewave.io.word_table import read_words
from parsewave.speech.lexicon import word_class
from parsewave.speech.text import match_to_text, split_words
from parsewave.speech.tokens import tokenise
from parsewave.speech.words import Word, describe_words
from tests.support import ALICE_TABLE, read_csv


def sentences(words):
    return "".join((" | " if word.starts_sentence else " ") + word.text for word in words)[3:]


@pytest.mark.parametrize(
    ("word", "tokens"),
    [
        ("Don’t,", ["do", "n't"]),
        ("it´s", ["it", "'s"]),
        ("CAN'T", ["ca", "n't"]),
        ("cannot", ["can", "not"]),
        ("shouldn't've", ["should", "n't", "'ve"]),
        ("‘sisters’", ["sisters"]),
        ("daisy-chain", ["daisy", "chain"]),
        ("$3,000.", ["$", "3,000"]),
        ("o'clock", ["o'clock"]),
        ("\x1as", ["'s"]),
        ("—", []),
    ],
)
def test_tokens_follow_the_treebank(word, tokens):
    assert tokenise(word) == tokens


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It fell: down; down. Why? Because!", "It fell down down | Why | Because"),
        (
            "“Well!” thought Alice. “Oh dear! I am late.”",
            "Well thought Alice | Oh dear | I am late",
        ),
        (
            "Mr. J. Smith paid 3.50 at 5 p.m. today. So did I. Yes",
            "Mr J Smith paid 3.50 at 5 p.m today | So did I | Yes",
        ),
        (
            "The Title\n\nA well-\nknown line\nwraps—here--and…on.",
            "The Title | A well-known line wraps here and on",
        ),
        ("no capitals here. are there? none", "no capitals here | are there | none"),
        ("Then I left. it was late. was it? yes", "Then I left | it was late | was it | yes"),
        (
            "A Ph.D. student of Acme Corp. wrote p. 12 on Jan. 5. 20 people read it.",
            "A Ph.D student of Acme Corp wrote p 12 on Jan 5 | 20 people read it",
        ),
        (
            '"A Title"\r\n\r\nAn inter-\r\nesting Anglo-\nSaxon po\xad\nem said,"Go."Then left.',
            "A Title | An interesting Anglo-Saxon poem said Go | Then left",
        ),
        ("Spaced , marks . Next one", "Spaced marks | Next one"),
        ("She said no. He left.", "She said no | He left"),
    ],
)
def test_sentences_end_at_full_stops_only(text, expected):
    assert sentences(split_words(text)) == expected


@given(st.text(max_size=60))
def test_every_word_of_any_text_can_be_parsed(text):
    assert all(tokenise(word.reading) for word in split_words(text))


def test_a_table_gains_what_it_lost_of_the_text():
    rows = [Word(text, text) for text in "I did go Teh cat sat".split()]
    matched = match_to_text(rows, split_words("I didn't ever go. The cat sat."), "en")
    assert [(word.lead, word.reading) for word in matched[:3]] == [
        ("", "I"),
        ("", "did n't"),
        ("ever", "go"),
    ]
    assert sentences(matched) == "I did go | Teh cat sat"
    with pytest.raises(InputError, match="does not match"):
        match_to_text(rows, split_words("Something else entirely."), "en")


def test_the_alice_table_takes_its_sentences_from_the_text(data):
    alone = describe_words(read_words(ALICE_TABLE, "en"), "en")
    matched = describe_words(read_words(ALICE_TABLE, "en", data / "alice/chapter1.txt"), "en")
    assert len(alone) == len(matched) == 2129
    assert alone[-1].values["parse_sentence"] == matched[-1].values["sentence"] == 84
    assert matched[-1].values["parse_sentence"] == 69  # the recording lacks the text's last one


def test_word_classes_mostly_agree_with_the_authors(data):
    table = read_csv(ALICE_TABLE).query("IsLexical in ['0', '1']")
    readings = [word.reading for word in read_words(ALICE_TABLE, "en")]
    ours = [word_class(readings[row], "en") == "content" for row in table.index]
    assert ((table.IsLexical == "1") == ours).mean() > 0.93


def test_controls():
    words = describe_words(split_words("The cat sat. Then flurbnax"), "en")
    column = {name: [word.values[name] for word in words] for name in words[0].values}
    assert column["sentence"] == [1, 1, 1, 2, 2]
    assert column["position"] == [1, 2, 3, 1, 2]
    assert column["log_freq"][0] == pytest.approx(7.73, abs=0.01)
    assert column["log_freq"][-1] == pytest.approx(1)
    assert column["log_freq_prev"][1:] == column["log_freq"][:-1]
    assert column["log_freq_next"][:-1] == column["log_freq"][1:]
    assert 5 < column["log_freq_prev"][0] == column["log_freq_next"][-1] < 6.5


def test_pauses_end_sentences_when_nothing_else_does():
    words = [
        Word(text, text, onset=onset) for text, onset in zip("abcd", (0, 0.4, 2, 2.3), strict=True)
    ]
    assert sentences(describe_words(words, "en")) == "a b | c d"
