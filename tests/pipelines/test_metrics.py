import json

import pandas as pd
import pytest

import parsewave
from parsewave.resources import shipped
from tests import support

STORY = shipped("replay_data") / "story.txt"


def test_spreading_a_text_over_processes_changes_nothing():
    one, two = (parsewave.metrics(STORY, ["rnng", "lstm"], [10, 20], n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_the_command_a_text_a_list_and_a_frame_agree(tmp_path):
    text = "Nora didn't stop. NULL is a word."
    (tmp_path / "a.txt").write_text(text)
    options = ["--model", "rnng", "--model", "alice_lstm", "--k", 50, "--k", 100]
    support.parsewave("metrics", tmp_path / "a.txt", *options, "--out", tmp_path / "a.csv")
    written = support.read_csv(tmp_path / "a.csv")
    assert {"rnng_k50_entropy_delta", "rnng_k100_distance", "alice_lstm_unk"} < set(written)
    for source in (text, text.split(), pd.DataFrame({"Word": text.split()}), tmp_path / "a.csv"):
        table = parsewave.metrics(source, ["rnng", "alice_lstm"], [50, 100])
        pd.testing.assert_frame_equal(
            table[written.columns[1:]], written.iloc[:, 1:], check_dtype=False
        )
    assert table.table_rnng_k50_distance.equals(table.rnng_k50_distance)


def test_parse_prints_a_line_for_each_line():
    printed = support.parsewave("parse", "-", "--json", input="The cat sat.\n\nWe left\n").stdout
    first, empty, last = map(json.loads, printed.splitlines())
    assert first["tree"] == "(S (NP the cat) (VP sat))"
    assert empty == {"tree": "", "words": []}
    assert [row["word"] for row in last["words"]] == ["We", "left"]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("missing.txt", {}, "does not exist"),
        ("  \n", {}, "no words"),
        ("and so on " * 400, {}, "over 1000 tokens"),
        ("Guten Tag", {"language": "de"}, "is for language 'en'"),
        ("a cat", {"k": 0}, "from 1 to 5000"),
    ],
    ids=range(5),
)
def test_bad_input_is_named(source, options, message):
    with pytest.raises(parsewave.InputError, match=message):
        parsewave.metrics(source, **options)


def test_lines_are_sentences_only_where_there_is_no_punctuation():
    for text, numbers in [("we left\nthey came", [1, 1, 2, 2]), ("we left\nthe town.", [1] * 4)]:
        assert parsewave.metrics(text, []).parse_sentence.tolist() == numbers
