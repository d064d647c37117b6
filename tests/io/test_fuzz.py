"""Whatever is done to a good file, its reader gives something usable or an `InputError`."""

import gzip
import io
import math
from contextlib import suppress

import numpy as np
import openpyxl
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from parsewave import InputError
from parsewave.io.audio import AudioFile
from parsewave.io.word_table import read_script, read_words
from parsewave.models.derivation import OPEN, tokens_of
from parsewave.models.treebank import read_treebank
from parsewave.pipelines.config import load_config, setting_names
from parsewave.speech.tokens import tokenise
from parsewave.speech.words import describe_words
from tests.models.toy import treebank_text

TABLE = "word,onset,offset,segment,sentence,x\nI,0.5,1,a,1,2\nll,1,1.5,a,1,\ngo.,0,1,b,2,3\n"
GRID = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n2\n<exists>\n1\n"IntervalTier"\n'
GRID += '"words"\n0\n2\n2\n0\n1\n"a"\n1\n2\n"b"\n'
WHISPER = '{"segments": [{"words": [{"word": " a", "start": 0, "end": 1}, {"word": " b"}]}]}'
CONFIG = (
    '[run]\nwords = "w.csv"\n[[run.segments]]\nname = "1"\n[parser]\nmodels = ["rnng"]\nk = 9\n'
)
PIECES = [
    *"\"',;\t\n\r.-()[]{}=~\\\0 ²٣ͺ¶\xad",
    "1e999",
    "9" * 5000,
    "[" * 2000,
    "null",
    "word",
    "n/a",
]
VALUES = "0 -1 1e999 nan true [] [[]] [0] [1,0] ['a',1] {} {a=1} '' ~a none auto 1979-05-27".split()


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def workbook(file):
    book = openpyxl.Workbook()
    for line in TABLE.split():
        book.active.append(line.split(","))
    book.save(file)


def check_words(words):
    for word in describe_words(words, "en"):
        assert tokenise(word.reading)
        assert not any(map(math.isinf, [word.onset, word.offset, *word.values.values()]))


def check_table(path):
    check_words(read_words(path, "en"))


def check_trees(path):
    assert all(tree[0].kind == OPEN and all(tokens_of(tree)) for tree in read_treebank([path]))


def check_audio(path):
    assert all(np.isfinite(block).all() for block in AudioFile(path).blocks(1))


def check_config(path):
    assert load_config(path).parser.k


SAMPLES = {
    "a.csv": (TABLE.encode(), check_table),
    "a.tsv": (TABLE.replace(",", "\t").encode(), check_table),
    "a.xlsx": (saved(workbook), check_table),
    "a.TextGrid": (GRID.encode(), check_table),
    "a.json": (WHISPER.encode(), check_table),
    "a.txt": ("“Mr. A’s well-\nknown—no.” 3.5%".encode(), lambda p: check_words(read_script(p))),
    "a.ptb": (treebank_text(2).encode(), check_trees),
    "a.ptb.gz": (gzip.compress(treebank_text(2).encode(), mtime=0), check_trees),
    "a.wav": (
        saved(lambda f: soundfile.write(f, [0.1] * 9, 8000, "FLOAT", None, "WAV")),
        check_audio,
    ),
    "a.toml": (CONFIG.encode(), check_config),
}
INSERTED = st.sampled_from(PIECES).map(str.encode) | st.binary(max_size=3)
EDITS = st.lists(st.tuples(st.integers(0, 999), st.integers(0, 6), INSERTED), max_size=4)


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=80)
@given(edits=EDITS)
def test_damaged_files(tmp_path_factory, name, edits):
    content, check = SAMPLES[name]
    for per_mille, n_removed, inserted in edits:
        at = per_mille * len(content) // 1000
        content = content[:at] + inserted + content[at + n_removed :]
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(content)
    with suppress(*[InputError] * bool(edits)):
        check(path)


@settings(max_examples=200)
@given(st.sampled_from(list(setting_names())), st.sampled_from(VALUES + PIECES))
def test_any_value_of_any_setting(key, value):
    try:
        assert load_config(None, [f"{key}={value}"]).parser.k
    except InputError as error:
        assert key.partition(".")[0] in str(error)  # noqa: PT017
