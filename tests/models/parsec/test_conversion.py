import pytest

from parsewave import InputError
from parsewave.io.parses import read_examples
from parsewave.models.parsec.lexicon import read_entries
from parsewave.nodes.batch.parsec_conversion import convert_corpora

CONLL = """\
# sent_id = one
1 The the DET DT _ 4 det - (ARG1* *
2 sign sign NOUN NN _ 4 compound - * *
3 - - PUNCT HYPH _ 4 punct - * *
4 up up NOUN NN _ 9 nsubj:pass - *) *
5 that that PRON WDT _ 7 obj - * (R-ARG1*)
6 we we PRON PRP _ 7 nsubj - * (ARG0*)
7 planned plan VERB VBD _ 4 acl:relcl plan.01 * (V*)
8 was be AUX VBD _ 9 aux:pass - * *
9 sent send VERB VBN _ 0 root send.01 (V*) *
10 to to ADP IN _ 13 case - (ARG2* *
11 two two NUM CD _ 12 compound - * *
12 hundred hundred NUM CD _ 13 nummod - * *
13 friends friend NOUN NNS _ 9 obl - * *
14 of of ADP IN _ 15 case - * *
15 mine mine PRON PRP _ 13 nmod - *) *
16 ? ? PUNCT . _ 9 punct - * *
""".replace(" ", "\t").replace("#\tsent_id\t=\t", "# sent_id = ")
TREE = """( (CODE <TURN>))
( (S (NP-SBJ-1 (DT The) (NN door))
     (VP (VBD began) (S (NP-SBJ (-NONE- *-1)) (VP (TO to) (VP (VB open) (PP-TMP (IN at) (NP (NN noon)))))))
     (. .)))"""  # noqa: E501
PROPOSITIONS = """a.mrg 1 2 gold begin begin.01 ----- 0:1-ARG1 2:0-rel 3:2-ARG2
a.mrg 1 5 gold open open.01 ----- 0:1*3:1-ARG1 5:0-rel 6:1-ARGM-TMP
"""


def converted(folder, files, **options):
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    convert_corpora([folder], folder / "out", **options)
    return (folder / "out/examples.parses").read_text("utf-8").strip()


def test_dependencies_with_role_spans(tmp_path):
    assert converted(tmp_path, {"a.conll": CONLL}) == (
        "([question] ([clause] ([patient] The sign-up) ([relative] ([patient] that) ([agent] we) "
        "([action] planned)) ([action] was sent) ([recipient] to {two hundred} friends) "
        "([mod-1] of mine)))"
    )
    entries = read_entries((tmp_path / "out/lexicon.txt").read_text("utf-8"), "lexicon")
    assert entries["sign-up"] == ["mostly-NN", "NN", "seen-1"]


@pytest.mark.parametrize(
    ("files", "guess", "roles"),
    [
        ({"a.prop": PROPOSITIONS}, True, "patient action action time"),
        ({}, True, "agent action action time"),
        ({}, False, "? ? ? ?"),
    ],
)
def test_trees_take_roles_from_propbank_or_from_their_syntax(tmp_path, files, guess, roles):
    assert converted(tmp_path, {"a.mrg": TREE} | files, guess=guess) == (
        "([statement] ([clause] ([{}] The door) ([{}] began)) "
        "([subordinate] ([{}] to open) ([{}] at noon)))"
    ).format(*roles.split())


@pytest.mark.parametrize(
    ("files", "fault"),
    [
        ({"a.conll": CONLL.replace("\t4\tdet", "\t40\tdet")}, "line 2: the head '40'"),
        ({"a.conll": CONLL.replace("0\troot", "4\troot")}, "line 2: .* circle"),
        ({"a.conll": CONLL.replace("(ARG0*)", "ARG0")}, "line 7: 'ARG0' is no role span"),
        ({"a.conll": CONLL.replace("\t", " ")}, "line 2: expected token 1"),
        ({"a.mrg": TREE, "a.prop": PROPOSITIONS.replace("6:1", "60:1")}, "prop, line 2: .* 60:1"),
        ({"a.mrg": TREE, "a.prop": PROPOSITIONS.replace(" 1 5", " 9 5")}, "line 2: .* no tree 9"),
        ({"a.mrg": "(S (NP the door) (VP opened))"}, "no parts of speech"),
        ({"a.mrg": TREE, "b.conllu": ""}, "b.conllu holds no sentence"),
        ({"a.txt": "The door opened."}, "is no corpus"),
    ],
)
def test_faults_are_named(tmp_path, files, fault):
    with pytest.raises(InputError, match=fault):
        converted(tmp_path, files)


def test_sentences_can_be_left_out_by_name(tmp_path):
    assert converted(tmp_path, {"a.conll": CONLL, "b.mrg": TREE}, skip="^one$").count("\n") == 0


def test_real_speech_with_traces_and_disfluencies_converts_to_valid_examples(data, tmp_path):
    n_parses, _ = convert_corpora([data / "treebanks/masc/spoken/ReidSandra.mrg"], tmp_path)
    entries = read_entries((tmp_path / "lexicon.txt").read_text("utf-8"), "lexicon")
    examples = read_examples([tmp_path / "examples.parses"], lexicon=entries)
    assert len(examples) == n_parses > 50
    roles = {block.role for parse in examples for block in parse.blocks}
    assert roles > {"agent", "action", "patient", "time", "location", "mod-1"}
