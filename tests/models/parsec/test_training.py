import json
from random import Random

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from parsewave import InputError, load_model
from parsewave.cli.app import app
from parsewave.models.parsec import modules, network
from parsewave.models.parsec.assembly import Assembly
from parsewave.models.parsec.notation import bracketed, read_parses
from parsewave.models.parsec.recombination import Recombiner
from parsewave.models.parsec.settings import ParsecSettings
from parsewave.models.parsec.training import TORCH
from parsewave.nodes.batch.parsec_training import read_course, train_modules
from parsewave.resources import shipped
from tests.support import sets

EXAMPLES = """
([statement] ([clause] ([doer] the cat) ([action] sees) ([target] a dog)))
([statement] ([clause] ([doer] a big dog) ([action] hears) ([target] cats)))
([question] ([clause] ([action] does) ([doer] the dog) ([action] see) ([target] {one two} cats)))
([statement] ([clause] ([doer] cats) ([inner] ([doer] that) ([action] see)) ([action] hear)))
"""
LEXICON = """the a: determiner
cat dog cats bird: noun
big: adjective
one two ALPHANUM: number
see sees hear hears: verb
does that: =
"""
QUICK = {"width": 24, "units": 16, "final_updates": 120, "batch_items": 64, "learning_rate": 0.01}


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.setattr("parsewave.models.parsec.lessons._LEAST_SENTENCES", 200)
    monkeypatch.setattr("parsewave.models.parsec.pitch_training._CONTOURS", 40)
    monkeypatch.setattr("parsewave.models.parsec.pitch_training._UPDATES", 5)
    (tmp_path / "examples.parses").write_text(EXAMPLES)
    (tmp_path / "lexicon.txt").write_text(LEXICON)
    return tmp_path / "examples.parses", tmp_path / "lexicon.txt"


def trained(files, **changes):
    course = read_course(ParsecSettings(**QUICK | changes), [files[0]], files[1], [])
    return train_modules(course, n_jobs=1)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_a_users_two_files_become_a_parser_with_their_labels(files, tmp_path):
    out, settings = tmp_path / "pets", sets(*(f"parsec.{k}={v}" for k, v in QUICK.items()))
    train = ["train", "parsec", files[0], "--lexicon", files[1], "--out", out, "--jobs", 1]
    run(*train, *settings)
    assert json.loads(run("evaluate", files[0], "--model", out, "--json"))["exact"] == 100
    # No example has "bird".
    assert run("parse", "A bird sees the big cat.", "--model", out) == (
        "([statement] ([clause] ([doer] A bird) ([action] sees) ([target] the big cat)))\n"
    )
    assert "pets_revisions" in load_model(out).parser().step("cats")
    with pytest.raises(InputError, match="already exists"):
        run(*train)

    description = json.loads((out / "model.json").read_text())
    description["features"].pop()
    (out / "model.json").write_text(json.dumps(description))
    with pytest.raises(InputError, match="is damaged"):
        load_model(out)


def test_a_word_that_the_lexicon_lacks_is_named_with_its_line(files):
    files[1].write_text(LEXICON.replace("big", "bigg"))
    with pytest.raises(InputError, match=r"line 3: this parse has 'big', .* Did you mean 'bigg'"):
        trained(files)


def test_units_grow_from_local_to_broad_and_stop_early(files):
    def phrase_units(**changes):
        stored = trained(files, final_updates=1, updates_per_trial=1, units=4, **changes)
        return stored.modules["phrase"].units

    names = [unit_type.name for unit_type in modules.PHRASE.series]
    assert phrase_units(stop_error=1, units_per_trial=1) == {"pair": 1}
    unhelpful = phrase_units(stop_error=0, least_gain=0.99, units_per_trial=1)
    assert list(unhelpful.items()) == list(zip(names, [2, 1, 1, 1, 1, 1], strict=True))
    assert phrase_units(constructive=False) == dict.fromkeys(names, 4)


def test_a_seed_fixes_the_weights(files):
    first, again, other = (
        trained(files, final_updates=3, units=2, updates_per_trial=1, seed=seed).modules["roles"]
        for seed in (1, 1, 2)
    )
    assert (first.weights["output"] == again.weights["output"]).all()
    assert (first.weights["output"] != other.weights["output"]).any()


def test_the_papers_first_version_learns_its_examples_too(files):
    off = dict.fromkeys(["shared_weights", "head_copy", "constructive", "recombine"], False)
    assembly = Assembly(trained(files, **off, updates_per_trial=1))
    assert list(assembly.stored.modules["phrase"].units) == ["whole"]
    for _, gold in read_parses(EXAMPLES, "examples"):
        assert assembly.parse(gold.words)[0] == gold
    longer_than_any = ["the", "big", "cat", "sees", "a", "dog"] * 4
    assert assembly.parse(longer_than_any)[0].words == longer_than_any


def test_the_head_is_copied_to_position_0():
    assert modules.block_rows([[7, 8, 9]], True, True)[0][:5] == (9, 7, 8, 9, 0)
    assert modules.block_rows([[7, 8, 9]], True, False)[0][:5] == (0, 7, 8, 9, 0)


def test_torch_and_numpy_agree_and_sequences_do_not_see_each_other():
    weights = load_model("parsec_conference").stored.modules["roles"].weights
    inputs = np.random.default_rng(0).standard_normal((30, len(weights["input"])), np.float32)
    tensors = {name: torch.from_numpy(weight) for name, weight in weights.items()}
    wiring = network.Wiring.of([1, 20, 9])
    together = network.final_states(
        tensors, modules.ROLES.series, torch.from_numpy(inputs), wiring, TORCH
    )
    apart = [
        network.final_states(weights, modules.ROLES.series, part, network.Wiring.of([len(part)]))
        for part in np.split(inputs, [1, 21])
    ]
    np.testing.assert_allclose(together, np.concatenate(apart), atol=1e-4)


def test_recombined_sentences_are_well_formed_and_mostly_new():
    folder = shipped("examples") / "conference"
    course = read_course(ParsecSettings(), [folder / "dialogs.parses"], folder / "lexicon.txt", [])
    recombiner = Recombiner(course.examples, course.lexicon, Random(0))
    variants = list(map(recombiner.variant, course.examples))
    assert [parse for _, parse in read_parses("\n".join(map(bracketed, variants)), "")] == variants
    assert sum(variant not in course.examples for variant in variants) > len(variants) / 2
