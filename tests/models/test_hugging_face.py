import os

import numpy as np
import pytest
import torch

import parsewave

NAME = "hf:distilbert/distilgpt2"


@pytest.fixture(scope="module")
def model():
    try:
        return parsewave.load_model(NAME)
    except parsewave.InputError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


def surprisal_in_one_pass(model, text):
    tokens = torch.tensor([model.start_token, *model.tokenizer(text)["input_ids"]])
    with torch.no_grad():
        logits = model.network(tokens[None]).logits[0, :-1]
    return torch.nn.functional.cross_entropy(logits, tokens[1:], reduction="none").numpy()


@pytest.mark.xdist_group("hf")
def test_streaming_equals_one_pass_over_the_text(model):
    table = parsewave.metrics("Nora didn't oil it. The pendulum swung!", [NAME, "lstm"])
    expected = surprisal_in_one_pass(model, "Nora didn't oil it. The pendulum swung")
    # N|ora| didn|'t| oil| it|.| The| pend|ulum| swung
    by_word = [
        expected[a:b].sum() for a, b in [(0, 2), (2, 4), (4, 5), (5, 6), (7, 8), (8, 10), (10, 11)]
    ]
    np.testing.assert_allclose(table.distilgpt2_surprisal, by_word, atol=2e-3)


@pytest.mark.xdist_group("hf")
def test_a_full_window_keeps_its_newer_half(model, monkeypatch):
    monkeypatch.setattr(model, "window", 8)
    parser = model.parser()
    values = [parser.step(word) for word in "one two three four five six seven eight".split()]
    expected = surprisal_in_one_pass(model, " four five six seven eight")[-1]
    assert values[-1]["distilgpt2_surprisal"] == pytest.approx(expected, abs=2e-3)
