import json
import math

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from parsewave import InputError
from parsewave.io.tables import read_table, write_table
from parsewave.io.word_files import write_textgrid
from parsewave.io.word_table import read_words
from parsewave.speech.words import Word

EXPECTED = [("null", 0.5), ("NA", 1.25), ("TRUE", 2.0)]


def read(tmp_path, content, name="words.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_words(tmp_path / name, "en")


def timed(words):
    return [(word.text, word.onset) for word in words]


@pytest.mark.parametrize(
    "content",
    [
        "word,onset\nnull,0.5\nNA,1.25\nTRUE,2\n",
        "\ufeffWord;Onset (s)\r\nnull;0,5\r\nNA;1,25\r\nTRUE;2\r\n",
        "My story, part 1\n\nonset\tWORD\n0.5\tnull\n\t\n1.25\tNA\n1.5\t\n2\tTRUE",
        'word,onset_ms,note\nnull,500,"a, b"\n NA ,1250\nTRUE,2000,\n',
        'word,start\nnull,"0,5"\nword,start\nNA,"1,25"\n.,1\nTRUE,2\n',
        "Words\nText: a story\n\nWord,StartTime [ms]\nnull,500\nsp,900\nNA,1250\nTRUE,2000\n",
        'sep=,\n,word, text, onset\n0,1, "null", 0.5\n1,2, NA, 1.25\n2,3, TRUE, 2\n',
        "Begin,End,Label,Type\n.5,1,null,words\n1.25,2,NA,words\n2,3,TRUE,words\n.5,.6,N,phones\n",
        'word\tonset\nnull\t0.5\n"\t1\nNA\t1.25\nn/a\t1.5\nTRUE\t2\n',
    ],
)
def test_tables_as_people_save_them(tmp_path, content):
    assert timed(read(tmp_path, content)) == EXPECTED


def test_excel_whisper_and_textgrid(tmp_path):
    book = openpyxl.Workbook()
    for row in [("A title",), ("Word", "Onset"), *EXPECTED]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    heard = [{"word": f" {text}", "start": onset, "end": onset + 0.2} for text, onset in EXPECTED]
    (tmp_path / "a.json").write_text(json.dumps({"segments": [{"words": heard}]}))
    write_textgrid(tmp_path / "a.TextGrid", [Word(t, t, "", at, at + 0.2) for t, at in EXPECTED], 3)
    for name in ("a.xlsx", "a.json", "a.TextGrid"):
        assert timed(read_words(tmp_path / name, "en")) == EXPECTED


def test_the_table_may_be_on_any_one_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the story"])
    sheet = book.create_sheet("Part 1")
    for row in [("word", "onset"), *EXPECTED[:2], (True, 2)]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert timed(read_words(tmp_path / "a.xlsx", "en")) == EXPECTED
    book.copy_worksheet(sheet).title = "Part 2"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="sheets Part 1, Part 2"):
        read_words(tmp_path / "a.xlsx", "en")


def test_whisper_pieces_are_joined_and_phrases_are_refused(tmp_path):
    def chunks(*texts):
        timed = [{"text": text, "timestamp": [i, i + 1]} for i, text in enumerate(texts)]
        return read(tmp_path, json.dumps({"chunks": timed}), "a.json")

    words = chunks(" A", " well", "-known", " cat")
    assert [(w.text, w.onset, w.offset) for w in words[1:]] == [("well-known", 1, 3), ("cat", 3, 4)]
    with pytest.raises(InputError, match="whole phrases"):
        chunks(" The cat sat down.", " Then it slept.")


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        (["phones", "word class", "Words"], "Words"),
        (["short notes", "ORT-MAU"], "ORT-MAU"),
        (["phones", "Mary"], "Mary"),
        (["phones"], None),
        (["A - words", "B - words"], None),
    ],
)
def test_which_tier_holds_the_words(tmp_path, names, chosen):
    grid = textgrid.Textgrid()
    for name in names:
        grid.addTier(textgrid.IntervalTier(name, [(0, 1, name)]))
    grid.save(str(tmp_path / "a.TextGrid"), "short_textgrid", True)
    if chosen:
        assert timed(read_words(tmp_path / "a.TextGrid", "en")) == [(chosen, 0)]
    else:
        with pytest.raises(InputError, match="exactly one interval tier"):
            read_words(tmp_path / "a.TextGrid", "en")


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_a_textgrid_that_is_cut_short_or_begins_before_zero_is_not_misread(tmp_path, form):
    def saved(first_onset):
        grid, entries = textgrid.Textgrid(), [(first_onset, 0.3, "a"), (0.3, 1, "b"), (1, 2, "c")]
        grid.addTier(textgrid.IntervalTier("words", entries))
        grid.save(str(path := tmp_path / "a.TextGrid"), form, True)
        return path

    text = (path := saved(0)).read_text()
    path.write_text(text[: text.index('"b"')] + '"b"\n')
    with pytest.raises(InputError, match="2 of the 3 intervals"):
        read_words(path, "en")
    if form == "short_textgrid":
        assert timed(read_words(saved(-0.1), "en"))[0] == ("a", -0.1)
    else:
        with pytest.raises(InputError, match=r"begins at -0\.1 s"):
            read_words(saved(-0.1), "en")


def test_bids_durations_give_offsets_unless_they_are_a_markers(tmp_path):
    for duration, offset in [(0.25, 1.25), (0.002, math.nan)]:
        (word,) = read(tmp_path, f"onset\tduration\tword\n1\t{duration}\tcat\n", "a_events.tsv")
        assert word.offset == pytest.approx(offset, nan_ok=True)


def test_real_textgrids_and_bids_events(data):
    grids = [
        read_words(data / f"formats/textgrid/{n}.TextGrid", "cs")
        for n in ("H", "H_short", "H_UTF16")
    ]
    assert timed(grids[0]) == timed(grids[1]) == timed(grids[2])
    assert timed(read_words(data / "alice/textgrids/mfa-segment12.TextGrid", "en"))[0] == (
        "soon",
        0.229,
    )
    events = next((data / "alice/bids-metadata/sub-013/eeg").glob("*events.tsv"))
    assert len(read_words(events, "en")) == 2129


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("onset,x\n1,2\n", "no header row with a 'word' column"),
        ("word,onset\n", "no words"),
        ("word,onset\na,1\nb,soon\n", "line 3: 'soon' in column onset"),
        ("word,onset\na,2\nb,1\n", "line 3: onset 1 is before"),
        ("word,onset\na,200\nb,520\nc,900\n", "name the column onset_ms"),
        ("word,onset_ms\na,0.2\nb,0.5\nc,0.9\n", "typically 0.00035 s apart"),
        ("word,onset,offset\na,0.2,500\n", "name the column offset_ms"),
        ("word,segment,onset,end\na,1,200,500\nb,2,90,400\n", "typically 305 s long"),
        ("word,onset\na,1e999\n", "'1e999' in column onset is not a plain number"),
        ("word,cloze\na,0.5\nb,#DIV/0!\nc,1\n", "line 3: '#DIV/0!' in column cloze"),
        ("onset,trial_type,value\n0.5,word,The\n0.8,word,cat\n", "no header row"),
        ("word,onset\na,0,5\n", "line 2: this row has more cells"),
        ("word;onset\na;0.5\nb;1,250\n", "line 3: '1,250' has a comma"),
        ('word,onset\n"a,1\nb,2\n', "never closed"),
        ("word,word_class\na,noun\n", "line 2: word_class is 'noun'"),
        ("word,segment\na,1\nb,2\nc,1\n", "line 4: segment 1 resumes"),
        ("word,Onset,onset\na,1,2\n", "two columns named onset"),
        ("word\ncafé\n".encode("cp1252"), "line 2: this is not UTF-8"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "starts"),
    [
        ("word,sentence,parse_sentence\nA.,1,1\nbe,2,1\ncan,2,2\n", [True, False, True]),
        ("word,sentence\nGo.,1\nBe,1\ncan,2\n", [True, True, False]),
        ("word,sentence\ngo,x\nbe,\ncan,y\n", [True, False, True]),
        ("word,Sentence ID\ngo,7\nbe,7.0\ncan,8\n", [True, False, True]),
        ("word,sentence\nCorp.,1\n" + "It,1\nis,2\n" * 100, [True, False] + [True] * 199),
        ("word,onset\ngo,1\nbe,2\ncan,3\n", [None, None, None]),
    ],
)
def test_where_the_parsers_sentences_come_from(tmp_path, content, starts):
    assert [word.starts_sentence for word in read(tmp_path, content)] == starts


def test_other_numeric_columns_are_predictors(tmp_path):
    first, second = read(tmp_path, "word,Cloze %,note\nI,0.5,x\nll,NA,y\n")
    assert first.values == {"Cloze %": 0.5}
    assert math.isnan(second.values["Cloze %"])
    assert second.reading == "'ll"


@given(st.lists(st.floats(allow_infinity=False, allow_nan=False), min_size=1, max_size=5))
def test_written_tables_hold_no_formula_and_read_back_exactly(tmp_path_factory, numbers):
    path, words = tmp_path_factory.mktemp("table") / "a.csv", ["=1+1", "@x", "-ish", "+a", 'b,"c']
    write_table(path, {"word": words[: len(numbers)], "=x": numbers})
    assert not any(line.startswith(tuple("=@+-")) for line in path.read_text().splitlines())
    table = read_table(path, ["word"])
    assert table.columns["word"] == words[: len(numbers)]
    assert table.numbers("=x") == numbers
