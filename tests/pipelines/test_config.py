import pytest

from parsewave import InputError
from parsewave.pipelines.config import load_config
from parsewave.resources import shipped


@pytest.mark.parametrize("name", [path.stem for path in shipped("configs").glob("*.toml")])
def test_bundled_configs_load(name):
    assert load_config(name).language == "en"


def test_options_beat_assignments_which_beat_the_file(tmp_path):
    (tmp_path / "a.toml").write_text('[run]\nwords = "w.csv"\n[eeg]\nl_freq = 1\nh_freq = 20\n')
    assignments = [
        "eeg.h_freq=30",
        "parser.k=100,200",
        "eeg.reference=[M1,M2]",
        "replay.speed=2",
        "eeg.bads=7",
    ]
    config = load_config(
        tmp_path / "a.toml", assignments, {"replay.speed": "max", "run.start": None}
    )
    assert (config.eeg.l_freq, config.eeg.h_freq, config.replay.speed) == (1, 30, "max")
    assert (config.parser.k, config.eeg.reference, config.eeg.bads) == (
        [100, 200],
        ["M1", "M2"],
        ["7"],
    )
    assert config.run.words == tmp_path / "w.csv"


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("eeg.lfreq=1", "Unknown setting 'eeg.lfreq'. Did you mean 'eeg.l_freq'"),
        ("epoch.tmin=0", "Did you mean 'epochs.tmin'"),
        ("tmax=1", "Did you mean 'epochs.tmax'"),
        ("eeg.reject=150", "write 150e-6"),
        ("eeg.l_freq=50", "l_freq must be below h_freq"),
        ("replay.speed=fast", "replay.speed = 'fast'"),
        ("parser.k=0", "from 1 to 5000"),
        ('processes=[["parser", "intake"]]', "may not share"),
        ("language", "key=value"),
    ],
)
def test_bad_settings_are_named(assignment, message):
    with pytest.raises(InputError, match=message):
        load_config(None, [assignment])
