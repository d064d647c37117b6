import json

import numpy as np
import pytest
import torch

from parsewave import InputError
from parsewave.models.forest_lstm import Forest, ForestLSTM
from parsewave.models.store import read_model
from parsewave.models.training_settings import TrainingSettings
from parsewave.nodes.batch.training import train_model
from tests.models.toy import treebank_text
from tests.support import parsewave, read_csv

SMALL = TrainingSettings(width=16, epochs=4, batch_words=200, vocabulary="closed")


@pytest.fixture
def treebank(tmp_path):
    path = tmp_path / "toy.ptb"
    path.write_text(treebank_text(200))
    return path


def test_the_written_out_backward_pass_is_the_gradient():
    torch.manual_seed(0)
    forest, _, _ = Forest.sort(np.array([0, 0, 0, 1, 4, 4, 3]), np.array([0, 1, 1, 2, 0, 1, 3]))
    layer = ForestLSTM(3).double()
    names, inputs = dict(layer.named_parameters()), torch.randn(7, 3).double().requires_grad_()

    def run(inputs, *weights):
        return torch.func.functional_call(
            layer, dict(zip(names, weights, strict=True)), (inputs, forest)
        )

    assert torch.autograd.gradcheck(run, (inputs, *names.values()))


def test_a_trained_model_parses_its_grammar(treebank, tmp_path):
    model = tmp_path / "toy"
    settings = ["training.width=32", "training.learning_rate=0.02", "training.dropout=0.1"]
    options = [part for setting in settings for part in ("--set", setting)]
    parsewave("train", "rnng", treebank, "--out", model, "--epochs", 10, *options)
    scores = json.loads(
        parsewave("evaluate", treebank, "--model", model, "--k", 50, "--json").stdout
    )
    assert scores["brackets"]["50"]["f1"] > 97
    assert scores["perplexity"] < 3
    printed = parsewave("parse", "The cat saw the dog.", "--model", model).stdout
    assert printed == "(S (NP the cat) (VP saw (NP the dog)))\n"
    parsewave("metrics", "The cat saw the zebra.", "--model", model, "--out", tmp_path / "m.csv")
    assert read_csv(tmp_path / "m.csv").toy_k200_surprisal.idxmax() == 4
    assert "already holds" in parsewave("train", "rnng", treebank, "--out", model, status=1).stderr


@pytest.mark.parametrize("kind", ["rnng", "rnng_nocomp", "lstm"])
def test_resuming_gives_the_same_weights_as_not_stopping(kind, treebank, tmp_path):
    def interrupt(epoch):
        if epoch.number == 2:
            raise KeyboardInterrupt

    train_model(kind, SMALL, [treebank], [], tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train_model(kind, SMALL, [treebank], [], tmp_path / "cut", on_epoch=interrupt)
    with pytest.raises(InputError, match="--resume"):
        train_model(kind, SMALL, [treebank], [], tmp_path / "cut")
    with pytest.raises(InputError, match="other trees or settings"):
        train_model(
            kind,
            SMALL.model_copy(update={"seed": 1}),
            [treebank],
            [],
            tmp_path / "cut",
            resume=True,
        )
    train_model(kind, SMALL, [treebank], [], tmp_path / "cut", resume=True)
    whole, cut = read_model(tmp_path / "whole").weights, read_model(tmp_path / "cut").weights
    assert all((whole[name] == cut[name]).all() for name in whole)


def test_training_stops_early_and_keeps_the_best_epoch(treebank, tmp_path):
    (tmp_path / "dev.ptb").write_text("(S (VP (VBD saw) (VBD saw) (VBD heard) (VBD saw)))")
    settings, epochs = SMALL.model_copy(update={"epochs": 30, "patience": 2}), []
    kept = train_model(
        "lstm", settings, [treebank], [tmp_path / "dev.ptb"], tmp_path / "m", on_epoch=epochs.append
    )
    assert len(epochs) == kept.number + 2 < 30
    assert kept.dev_perplexity == min(epoch.dev_perplexity for epoch in epochs)


def test_a_missing_device_is_named(treebank, tmp_path):
    with pytest.raises(InputError, match="device 'abacus'"):
        train_model(
            "lstm", SMALL.model_copy(update={"device": "abacus"}), [treebank], [], tmp_path / "m"
        )
