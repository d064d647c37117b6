import pytest
from hypothesis import given
from hypothesis import strategies as st

from parsewave import InputError
from parsewave.models.parsec.lexicon import Lexicon, read_entries, written_entries
from parsewave.models.parsec.notation import bracketed, read_parses
from parsewave.models.parsec.parses import Block, Parse, clauses_of, moves_of
from parsewave.models.parsec.scores import score_parses

GOOD = "([statement] ([clause] ([agent] I) ([action] agree)))\n"
MOVES = st.lists(st.sampled_from(["same", "open", "resume-1", "resume-2"]), min_size=1, max_size=9)


def read(text):
    return [parse for _, parse in read_parses(text, "file")]


@st.composite
def parses(draw):
    clauses, blocks = clauses_of(draw(MOVES)), []
    for clause in clauses:
        spellings = st.sampled_from(["I", "n't", "form", "8:30", "a(b)c", "Zürich", "well-known"])
        words = draw(st.lists(spellings, min_size=1, max_size=4))
        runs = [(1, 3)] * (len(words) > 2 and draw(st.booleans()))
        blocks.append(Block(draw(st.sampled_from(["agent", "mod-1", "?"])), words, clause, runs))
    relations = [draw(st.sampled_from(["clause", "relative"])) for _ in range(max(clauses) + 1)]
    return Parse(draw(st.sampled_from(["statement", "question"])), relations, blocks)


@given(parses())
def test_what_is_printed_reads_back(parse):
    assert read(bracketed(parse)) == [parse]


@given(MOVES)
def test_moves_and_clauses_say_the_same(moves):
    clauses = clauses_of(moves)
    assert clauses_of(moves_of(clauses)) == clauses


@given(parses(), st.integers(1, 12))
def test_the_beginning_of_a_parse_is_a_parse(parse, n_words):
    beginning = parse.beginning(n_words)
    assert beginning.words == parse.words[:n_words]
    assert read(bracketed(beginning)) == [beginning]


def test_layout_case_punctuation_and_contractions_are_free():
    text = "# a note\r\n( [Statement]\r\n\t([clause] ([AGENT] I)\r\n ([action] don’t agree . )))"
    assert [block.words for block in read(text)[0].blocks] == [["I"], ["do", "n’t", "agree"]]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("([statement] ([clause] ([agent] I))", "line 2: this parse lacks a '\\)'"),
        ("([statement] ([clause] ([agent] I))\n" + GOOD, r"line 3: the \[statement\] of line 2"),
        ("([statement] ([clause] ([agent] I ([action] go)))", r"line 2: the \[agent\]"),
        (GOOD.strip() + ")", "line 2: '\\)' is outside any parse"),
        ("([statement] ([agent] I))", "line 2: 'I' must be in a phrase"),
        ("([statement]\n([clause] (agent I)))", "line 3: a '\\(' must be followed by a label"),
        ("([statement] ([clause] ([agent] .)))", r"line 2: \[agent\] holds no word"),
        ("([statement] ([clause] ([a b] I)))", "line 2: .* is no label"),
        ("([statement] ([clause] ([agent] {one two)))", "line 2: a '{' is not closed"),
        ("([statement] ([clause] ([relative] ([agent] I))))", "line 2: .* has no phrase"),
        ("([statement] ([clause] ([agent] " + "I " * 1001 + ")))", "line 2: .* over 1000"),
    ],
)
def test_a_fault_in_the_examples_names_its_line(text, fault):
    with pytest.raises(InputError, match=fault):
        read(GOOD + text)


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("form noun", "write words, a colon"),
        ("form:", "write words, a colon"),
        ("form: noun, thing", "'noun,' is no feature"),
        ("don't: verb", "'don't' is not one token"),
        ("form: noun map: noun", "'form:' is not one token"),
    ],
)
def test_a_fault_in_the_lexicon_names_its_line(line, fault):
    with pytest.raises(InputError, match=f"lexicon, line 3: {fault}"):
        read_entries(f"# words\nthe: determiner\n{line}", "lexicon")


def test_a_word_gathers_features_and_an_unlisted_one_has_them_too():
    entries = read_entries("Check form: noun\ncheck: verb =\n8:30 ALPHANUM: number", "lexicon")
    assert read_entries(written_entries(entries), "again") == entries
    features = Lexicon(entries).features
    assert features("check") == ["noun", "verb", "=check"]
    assert features("entry-form") == ["noun"]
    assert "number" in features("250")
    assert "with-ing:0.05" in features("postpone")
    assert "with-ing:0.005" not in features("brochure")


def test_scores_worked_out_by_hand():
    gold, parse, vague = read(
        "([question] ([clause] ([action] is) ([patient] the form) ([time] late)))"
        "([statement] ([clause] ([agent] is) ([patient] the) ([patient] form) ([time] late)))"
        "([?] ([clause] ([?] I) ([action] agree)))"
    )
    scores = score_parses([(gold, parse), (vague, *read(GOOD)), (*read(GOOD), *read(GOOD))])
    assert scores["block_f1"] == pytest.approx(100 * 2 * 6 / 15)
    assert scores["roles"] == pytest.approx(100 * 4 / 5)
    assert scores["exact"] == pytest.approx(100 * 2 / 3)
    assert scores["balanced_mood"] == 50
