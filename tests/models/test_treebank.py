import gzip

import pytest

from parsewave import InputError
from parsewave.models.derivation import bracketed, tokens_of
from parsewave.models.evaluation import BracketScore, count_brackets
from parsewave.models.treebank import read_treebank
from tests.models.toy import derivation

MESSY = """*x* a header line *x*
( (CODE <TURN>))
( (S (NP-SBJ-1 (PRP She))
     (VP (VBD tried) (S (NP-SBJ (-NONE- *-1)) (VP=2 (TO to) (VP (VB go)))))
     (-LRB- -LRB-) (, ,) (SU /) (SYM \\)) )
(ROOT (NP (JJ Well-known) (NNP Mr.) (POS 's)))(TOP (UH Oh) (INTJ (UH no)))
(S (NP the cat) sat)
"""


def test_trees_are_reduced_to_what_is_heard(tmp_path):
    (tmp_path / "a.mrg.gz").write_bytes(gzip.compress(MESSY.encode()))
    assert [bracketed(tree) for tree in read_treebank([tmp_path])] == [
        "(S (NP she) (VP tried (S (VP to (VP go)))))",
        "(NP well known mr 's)",
        "(X oh (INTJ no))",
        "(S (NP the cat) sat)",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(S (NN a))\n(S (NN b)\n", "line 2: this tree lacks"),
        ("(S (NN a))\n\n)", "line 3: this '.' closes nothing"),
        ("(S " * 5000, "over 200 deep"),
        ("plain text", "no bracketed tree"),
    ],
)
def test_faults_name_their_line(tmp_path, text, message):
    (tmp_path / "bad.ptb").write_text(text)
    with pytest.raises(InputError, match=message):
        read_treebank([tmp_path / "bad.ptb"])


def test_the_deepest_tree_allowed_is_read(tmp_path):
    (tmp_path / "deep.ptb").write_text("(S " * 199 + "(NN a)" + ")" * 199)
    assert len(read_treebank([tmp_path / "deep.ptb"])[0]) == 2 * 199 + 1


def test_alice_has_the_documented_number_of_words(data):
    trees = read_treebank([data / "alice/trees/ch02-12.stanford-pcfg.ptb"], split_hyphens=False)
    assert sum(len(tokens_of(tree)) for tree in trees) == 24_943


def test_brackets_are_counted_as_in_evalb():
    gold = derivation("(S (NP (NP a ) ) (VP b (PRT c ) (NP d ) ) )")
    parsed = derivation("(S (NP a ) (VP b (ADVP c ) (PP d ) ) )")
    assert count_brackets(parsed, gold) == (4, 5, 6)
    assert BracketScore.of(4, 5, 6) == pytest.approx((80, 66.667, 72.727), abs=1e-3)
