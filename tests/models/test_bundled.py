"""The shipped weights, against the authors' values and against what a listener would find."""

import math

import numpy as np
import pytest

import parsewave
from parsewave.models.evaluation import perplexity
from parsewave.models.store import BUNDLED, read_model
from parsewave.models.treebank import read_treebank
from parsewave.speech.lexicon import listed_frequencies
from tests.models.published import TOKENS, agreement, garden_path_costs


@pytest.fixture(scope="module")
def chapter(data):
    return parsewave.metrics(TOKENS, ["alice_rnng", "alice_lstm"], n_jobs=1)


@pytest.mark.xdist_group("chapter")
@pytest.mark.parametrize(
    ("metric", "least"),
    [("distance", 0.75), ("surprisal", 0.90), ("entropy", 0.60), ("entropy_delta", 0.70)],
)
def test_alice_rnng_agrees_with_the_published_metrics(chapter, metric, least):
    r, ours, theirs = agreement(chapter, "alice_rnng", 200, metric)
    assert r >= least
    assert ours == pytest.approx(theirs, rel=0.15, abs=0.01)


@pytest.mark.xdist_group("chapter")
def test_alice_lstm_agrees_with_the_published_surprisal(chapter):
    r, ours, theirs = agreement(chapter, "alice_lstm")
    assert r >= 0.88
    assert ours == pytest.approx(theirs, rel=0.15)


@pytest.mark.xdist_group("chapter")
def test_the_plain_text_gives_the_tokens_sentences_and_metrics(chapter, data):
    plain = parsewave.metrics(data / "alice/chapter1.txt", "alice_lstm")
    ours, theirs = (
        table.groupby("parse_sentence").alice_lstm_surprisal.sum() for table in (plain, chapter)
    )
    assert len(ours) == len(theirs) == 70
    assert np.isclose(ours, theirs).sum() >= 68


@pytest.mark.parametrize(("name", "most"), [("alice_rnng", 180), ("alice_lstm", 90.2)])
def test_perplexity_is_no_worse_than_the_papers(data, name, most):
    trees = read_treebank([data / "alice/trees/ch01.stanford-pcfg.ptb"], split_hyphens=False)
    assert perplexity(read_model(name), trees)[0] <= most


@pytest.mark.parametrize("name", ["rnng", "rnng_nocomp", "lstm"])
def test_rare_and_unseen_words_are_surprising(name):
    last = parsewave.metrics(
        "She read the book. She read the almanac. She read the flurbnax.", name
    ).iloc[3::4]
    common, rare, unseen = last.filter(like="surprisal").squeeze()
    assert common + 3 < rare < unseen
    assert f"{name}_unk" not in last
    if name != "lstm":
        assert last[f"{name}_k200_distance"].is_monotonic_increasing


def test_a_stand_in_shares_out_all_its_probability_and_no_more():
    vocabulary = read_model("rnng").vocabulary
    words = [w for w in listed_frequencies("en") if w.endswith("ing") and w.isalpha()]
    shares = [
        share
        for token, share in map(vocabulary.lookup, words)
        if vocabulary.tokens[token] == "<unk -ing>"
    ]
    assert sum(map(math.exp, shares)) == pytest.approx(1, abs=0.02)


def test_the_papers_models_mark_unknown_words():
    table = parsewave.metrics("Alice saw pictures.", "alice_rnng", 20)
    assert table.alice_rnng_unk.tolist() == [0, 0, 1]


def test_garden_paths_cost_more_than_their_twins():
    costs = garden_path_costs(parsewave.load_model("rnng")).rnng_k200_surprisal
    assert costs.mean() > 0.5
    assert (costs > 0).mean() >= 0.75


def test_every_model_has_a_card_and_all_fit_in_50_mb():
    assert all((folder / "README.md").is_file() for folder in BUNDLED.iterdir())
    assert sum(file.stat().st_size for file in BUNDLED.rglob("*.*")) < 50e6
