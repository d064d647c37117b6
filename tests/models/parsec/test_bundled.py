import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import parsewave
from parsewave import InputError, load_model
from parsewave.cli.app import app
from parsewave.io.parses import read_examples
from parsewave.models.parsec.conversion.examples import to_parse
from parsewave.models.parsec.notation import bracketed, read_parses
from parsewave.models.parsec.scores import score_parses
from parsewave.models.store import BUNDLED, read_model
from parsewave.nodes.batch.parsec_conversion import read_corpora
from parsewave.resources import shipped
from parsewave.stats.design import RegressionSettings, design_terms, terms_beyond
from tests.models.parsec.corruption import corruption_scores
from tests.speech.voice import glide

MODELS = ["parsec", "parsec_conference"]
EXAMPLE = shipped("examples") / "conference"


def parse(text, *options, model="parsec_conference"):
    arguments = ["parse", text, "--model", model, *map(str, options)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout.rstrip("\n")


def scores(name, examples):
    assembly = load_model(name).assembly
    return score_parses((gold, assembly.parse(gold.words)[0]) for gold in examples)


@pytest.mark.parametrize("model", MODELS)
def test_the_papers_full_parse(model):
    printed = """([statement]
                   ([clause]
                     ([agent] I)
                     ([action] will send)
                     ([recipient] you)
                     ([patient] a form)
                     ([time] immediately)))"""
    assert parse("I will send you a form immediately.", model=model) == " ".join(printed.split())


@pytest.mark.parametrize(
    ("sentence", "module", "printed"),
    [
        ("It costs three hundred twenty one dollars.", "prep", "It costs ALPHANUM dollars"),
        (
            "I will send you a new form in the morning.",
            "phrase",
            "[I] [will send] [you] [a new form] [in the morning]",
        ),
        (
            "I would like to register for the conference.",
            "clause",
            "([I] [would like]) ([to register] [for the conference])",
        ),
        (
            "The titles of papers are printed in the forms",
            "roles",
            "(PATIENT MOD-1 ACTION LOCATION)",
        ),
    ],
)
def test_the_papers_examples_of_each_module(sentence, module, printed):
    assert json.loads(parse(sentence, "--modules", "--json"))[module] == printed


def test_json_lists_an_embedded_clause_after_its_host_and_keeps_blank_lines():
    def phrases(**words):
        return [{"role": role, "words": text.split()} for role, text in words.items()]

    first, blank, _ = parse("The brochure that Susan ordered was lost.\n...\nOkay", "--json").split(
        "\n"
    )
    assert json.loads(first) == {
        "mood": "statement",
        "clauses": [
            {"relation": "clause", "phrases": phrases(patient="The brochure", action="was lost")},
            {
                "relation": "relative",
                "phrases": phrases(patient="that", agent="Susan", action="ordered"),
            },
        ],
    }
    assert json.loads(blank) == {"mood": None, "clauses": []}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("sentence", "hertz", "mood"),
    [
        ("Okay", [120, 122, 115, 100], "statement"),
        ("Okay", [120, 118, 135, 190], "question"),
        ("This is the conference office", [210, 240, 205, 235, 200, 165], "statement"),
        ("This is the conference office", [210, 225, 205, 195, 230, 330], "question"),
        ("Is this the conference office", [210, 240, 205, 235, 200, 165], "question"),
    ],
)
def test_pitch_makes_a_question_but_never_unmakes_one(tmp_path, model, sentence, hertz, mood):
    soundfile.write(tmp_path / "said.wav", glide(hertz, 0.12 * len(hertz), 22050), 22050)
    parsed = parse(sentence, "--audio", tmp_path / "said.wav", "--json", model=model)
    assert json.loads(parsed)["mood"] == mood


def test_audio_needs_one_sentence_and_parsec(tmp_path):
    soundfile.write(silence := tmp_path / "silence.wav", np.zeros(8000), 16000)
    assert parse("Okay", "--audio", silence) == parse("Okay")
    with pytest.raises(InputError, match="one sentence, but there are 2"):
        parse("Okay\nOkay", "--audio", silence)
    with pytest.raises(InputError, match="are for PARSEC"):
        parse("Okay", "--audio", silence, model="rnng")


def test_real_rises_and_falls(data):
    table = pd.read_csv(data / "intonation/labels.tsv", sep="\t").query(
        "participant in (930, 1323)"
    )
    right = [
        parse(row.text, "--audio", data / "intonation" / row.file).startswith("([question]")
        == ("Rise" in row.Contour)
        for row in table.itertuples()
    ]
    assert np.mean(right) >= 0.85


def test_a_sensible_hypothesis_beats_a_higher_ranked_garble():
    sensible = "please send me a form"
    assert parse(f"please sand me of farm | {sensible}", "--ranked") == parse(sensible)
    assert parse(f"{sensible} | please send me the form", "--ranked") == parse(sensible)


def test_conference_accuracy_on_new_and_on_corrupted_sentences():
    dialogs, test = (read_examples([EXAMPLE / f"{name}.parses"]) for name in ("dialogs", "test"))
    assert len(test) == 117
    assert not {bracketed(parse) for parse in test} & set(map(bracketed, dialogs))
    assert scores("parsec_conference", test)["exact"] >= 80
    kinds = corruption_scores(load_model("parsec_conference").assembly, dialogs)
    assert min(map(np.mean, kinds.values())) >= 0.75


def test_broad_accuracy_on_the_web_treebank(data):
    sentences = read_corpora([data / "roles/ewt-propbank/test.conll.gz"])
    found = scores("parsec", filter(None, (to_parse(s, guess=False) for s in sentences)))
    assert found["block_f1"] >= 90
    assert found["roles"] >= 80


@pytest.mark.parametrize("name", MODELS)
@given(
    st.lists(
        st.sampled_from(
            "the The form that I'm can't uh two A 8:30 was sent glorped naïve 你好".split()
        ),
        min_size=1,
        max_size=25,
    )
)
def test_any_words_give_a_parse_of_them_all_and_predictors_in_range(name, words):
    model = load_model(name)
    parser = model.parser()
    for word in words:
        phrase, clause, entropy, revisions = parser.step(word).values()
        assert 0 <= clause <= phrase <= 1
        assert 0 <= entropy < 3
        assert revisions in range(60)
    whole = parser.best_parse(closed=True)
    assert whole == model.parse(" ".join(words))
    assert "".join(whole.words) == "".join(words)
    assert read_parses(parser.describe(), "")[0][1].words == whole.words


def test_predictors_follow_the_structure_and_never_the_future():
    table = parsewave.metrics("The old clock stopped because nobody wound it. The old", "parsec")
    assert table.parsec_phrase_boundary.round().tolist()[:8] == [1, 0, 0, 1, 1, 1, 1, 1]
    assert table.parsec_clause_boundary.round().tolist()[:8] == [1, 0, 0, 0, 1, 0, 0, 0]
    values = table.filter(like="parsec_").to_numpy()
    assert (values[:2] == values[8:]).all()


def test_a_passive_revises_the_subject():
    parser = load_model("parsec").parser()
    revisions = [parser.step(word)["parsec_revisions"] for word in ["We", "were", "invited"]]
    assert parser.describe().startswith("([statement] ([clause] ([patient] We)")
    assert revisions[0] == 0 < sum(revisions)


def test_the_word_parser_hears_pitch_until_the_sentence_ends():
    parser, pitch = load_model("parsec").parser(), np.c_[np.geomspace(110, 220, 30), np.zeros(30)]
    assert parser.describe() == ""
    first = parser.step("Okay")
    for frames in np.array_split(pitch, 4):
        parser.hear(frames)
    assert parser.describe() == "([question] ([clause] ([misc] Okay)))"
    parser.end_sentence()
    assert parser.step("Okay") == first
    assert parser.describe().startswith("([statement]")
    with pytest.raises(InputError, match=r"\(frames, 2\)"):
        parser.hear(pitch[:, 0])


def test_an_overlong_sentence_is_refused():
    with pytest.raises(InputError, match="over 1000 tokens"):
        load_model("parsec").parse("and so on " * 400)


def test_its_predictors_are_default_targets_and_are_tested_beyond_the_lstm():
    columns = [load_model("parsec").columns(), ["lstm_surprisal"]]
    terms = design_terms(RegressionSettings(controls=[]), columns, [])
    assert [term.target for term in terms_beyond(terms, columns[1], columns)] == columns[0]


def test_it_is_refused_where_only_an_rnng_or_lstm_will_do():
    with pytest.raises(InputError, match="is a PARSEC model"):
        read_model("parsec_conference")


def test_parsing_needs_no_torch():
    code = "import sys, parsewave; parsewave.load_model('parsec').parse('go'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "parsewave.models.parsec.model" in loaded
    assert "torch" not in loaded


def test_both_fit_in_15_mb():
    assert 0 < sum(file.stat().st_size for file in BUNDLED.glob("parsec*/*")) < 15e6
