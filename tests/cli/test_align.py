import soundfile
from praatio import textgrid

from parsewave.resources import shipped
from tests.support import parsewave, read_csv


def test_csv_and_textgrid_hold_the_same_onsets(tmp_path):
    samples, rate = soundfile.read(shipped("replay_data") / "story.ogg", frames=22050 * 4)
    soundfile.write(tmp_path / "a.wav", samples, rate)
    (tmp_path / "a.txt").write_text("The clock in the harbour tower stopped on a wet Tuesday")
    for name in ("a.csv", "a.TextGrid"):
        parsewave(
            "align", tmp_path / "a.wav", "--text", tmp_path / "a.txt", "--out", tmp_path / name
        )
    table = read_csv(tmp_path / "a.csv").dropna(subset="onset")
    entries = textgrid.openTextgrid(tmp_path / "a.TextGrid", False).getTier("words").entries
    assert len(table) >= 10
    assert [(e.label, e.start) for e in entries] == list(zip(table.word, table.onset, strict=True))
