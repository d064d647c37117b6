import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parsewave import InputError, load_model
from parsewave.models.derivation import tokens_of
from parsewave.models.evaluation import perplexity
from parsewave.models.links import FIRST
from parsewave.models.matmul import affine, pack, padded_width
from parsewave.models.stacks import PackedNetwork, Stacks
from parsewave.models.store import read_model
from tests.models import oracle
from tests.models.toy import NOUNS, VERBS, derivation, parser_of, random_model

SENTENCES = st.lists(
    st.sampled_from(["the", "near", "zebra", *NOUNS, *VERBS]), min_size=1, max_size=7
)


def run(parser, words):
    return np.array([list(parser.step(word).values()) for word in words])


def assert_matches(ours, expected):
    assert ours[:, 0].tolist() == expected[:, 0].tolist()
    np.testing.assert_allclose(ours[:, 1:3], expected[:, 1:], atol=1e-3)


@given(st.integers(1, 20), st.integers(1, 70), st.integers(1, 150))
def test_the_product_equals_numpy_and_ignores_other_rows(n_rows, n_inputs, n_outputs):
    rng = np.random.default_rng(0)
    source, weight = (rng.standard_normal((n, n_inputs), np.float32) for n in (30, n_outputs))
    bias, rows = rng.standard_normal(n_outputs, np.float32), rng.integers(30, size=n_rows)
    out, alone = np.full((2, n_rows + 1, padded_width(n_outputs)), 7, np.float32)
    affine(source, rows, pack(weight, bias), out)
    affine(source, rows[-1:], pack(weight, bias), alone)
    np.testing.assert_allclose(out[:-1, :n_outputs], source[rows] @ weight.T + bias, atol=1e-4)
    assert (out[-1] == 7).all()
    assert (out[-2] == alone[0]).all()


@given(
    st.sampled_from(["rnng", "rnng_nocomp"]),
    st.integers(1, 3),
    st.sampled_from([1, 7, 30]),
    st.booleans(),
    SENTENCES,
)
def test_random_models_match_the_oracle(kind, layers, k, fast_track, words):
    model = random_model(kind, layers=layers, seed=len(words))
    ours = run(parser_of(model, k, fast_track), words)
    assert_matches(ours, oracle.search(model, words, k, fast_track))


def test_ties_go_the_same_way_as_in_the_oracle():
    model, words = random_model("rnng", spread=0.0), ["the", "cat", "saw"]
    assert_matches(run(parser_of(model, 25), words), oracle.search(model, words, 25))


@pytest.mark.parametrize(
    ("name", "k"), [("rnng", 100), ("rnng", 200), ("alice_rnng", 200), ("rnng_nocomp", 100)]
)
def test_bundled_models_match_the_oracle(name, k):
    words = ["the", "sailor", "who", "lived", "there", "mended", "zithers", "slowly"]
    assert_matches(
        run(load_model(name).parser(k), words), oracle.search(read_model(name), words, k)
    )


@pytest.mark.parametrize("kind", ["rnng", "rnng_nocomp", "lstm"])
def test_the_search_runs_the_network_that_is_trained(kind):
    model = random_model(kind)
    trees = [
        derivation(
            "(S (NP (NP the cat ) (PP near (NP the fox ) ) ) (VP saw (NP the bird dog ) ) )"
        ),
        derivation("(NP dog )"),
    ]
    stacks, total = Stacks(PackedNetwork(model)), np.zeros(1)
    for tree in trees:
        state = np.array([FIRST])
        steps = derivation(" ".join(tokens_of(tree)) + " )") if kind == "lstm" else tree
        for number, step in enumerate(steps, 1):
            token = model.vocabulary.ids.get(step.text)
            action = step.kind + (model.vocabulary.labels.index(step.text) if step.kind == 2 else 0)
            total = stacks.successor_scores(state, total, token)[:, action].copy()
            if number < len(steps):
                state = (
                    stacks.extend(state, np.array([action]))
                    if action
                    else stacks.shift(state, token)
                )
    assert perplexity(model, trees)[0] == pytest.approx(np.exp(-total[0] / 10), rel=1e-4)


def test_beams_run_together_give_exactly_what_each_gives_alone():
    model, words = load_model("rnng"), "the old man the boats near the harbour wall".split()
    together = run(model.parser([400, 10, 100]), words)
    alone = np.hstack([run(model.parser(k), words) for k in (400, 10, 100)])
    assert (together == alone).all()


def test_metrics_do_not_depend_on_what_follows_or_on_looking_at_trees():
    model, words = load_model("rnng"), "the horse raced past the barn fell".split()
    whole, parser = run(model.parser(100), words), model.parser(100)
    assert (run(model.parser(100), [*words[:4], "me"])[:4] == whole[:4]).all()
    for count, word in enumerate(words, 1):
        assert list(parser.step(word).values()) == whole[count - 1].tolist()
        assert (
            parser.best_tree().leaves() == parser.best_tree(closed=True).leaves() == words[:count]
        )


def test_a_word_of_several_tokens_sums_distance_and_surprisal():
    model = load_model("rnng")
    whole, split = run(model.parser(50), ["I", "don't"]), run(model.parser(50), ["i", "do", "n't"])
    np.testing.assert_allclose(whole[1, :2], split[1:, :2].sum(axis=0))
    np.testing.assert_allclose(whole[1, 2:], [split[2, 2], split[2, 2] - split[0, 2]])


def test_entropy_delta_carries_across_sentences():
    parser = load_model("rnng").parser(50)
    last = run(parser, ["it", "rained"])[-1]
    parser.end_sentence()
    first = run(parser, ["we"])[0]
    assert first[3] == pytest.approx(first[2] - last[2])


@pytest.mark.parametrize("fast_track", [True, False])
def test_odd_words_and_a_500_word_sentence_give_finite_metrics(fast_track):
    words = ["3,000", "1865", "привет", "你好", "x" * 300, "$5", *("that she said " * 165).split()]
    parser = load_model("rnng").parser(20, fast_track)
    values = run(parser, words)
    assert np.isfinite(values).all()
    assert (values[:, 1] > 0).all()
    assert len(parser.best_tree(closed=True).leaves()) == len(words) + 1


def test_the_pool_of_states_does_not_grow_with_the_text():
    parser, sizes = parser_of(random_model("rnng"), 20), []
    for _ in range(300):
        run(parser, ["the", "cat", "saw", "the", "dog"])
        parser.end_sentence()
        sizes.append(len(parser._search.stacks.links))
    assert sizes[-1] == sizes[0]


def test_limits_are_refused_by_name():
    model = load_model("rnng")
    with pytest.raises(InputError, match="from 1 to 5000"):
        model.parser(10**9)
    with pytest.raises(InputError, match="no letter or digit"):
        model.parser().step("…")
    with pytest.raises(InputError, match="over 1000 tokens"):
        model.parser().step("a " * 1001)
    with pytest.raises(InputError, match="Did you mean 'rnng'"):
        load_model("rng")
