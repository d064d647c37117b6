"""Whole studies, all of simulated EEG."""

import json
import shutil

import mne
import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

import parsewave as api
from parsewave.io.word_files import write_textgrid
from parsewave.resources import shipped
from parsewave.speech.words import Word
from tests.cli.records import error_against_mne, read_evokeds
from tests.support import ALICE_TABLE, parsewave, read_csv, sets


def effects(volts, early="rnng_k20_surprisal", late="rnng_k20_distance"):
    pairs = ((early, "early_frontal"), (late, "late_posterior"))
    listed = ", ".join(f'{{target="{t}", response="{r}", volts_per_sd={volts}}}' for t, r in pairs)
    return f"simulation.effects=[{listed}]"


def test_a_simulated_bids_study_gives_back_its_effects_and_reruns_do_only_what_is_missing(tmp_path):
    study, out = tmp_path / "study", tmp_path / "out"
    parsewave(
        "simulate",
        "--participants",
        10,
        "--out",
        study,
        *sets("parser.k=20", "simulation.sfreq=100", effects(6e-6)),
    )
    damaged = study / "sub-03/eeg/sub-03_task-listening_eeg.eeg"
    damaged.rename(tmp_path / "aside")
    run = ["analyze", study, "--out", out, "--jobs", 2, *sets("parser.k=20")]
    assert "missing from the group result:\n  sub-03:" in parsewave(*run, status=1).stderr
    assert "sub-03 is missing" in (out / "report.html").read_text("utf-8")
    written = (out / "sub-01/betas-ave.fif").stat().st_mtime_ns

    (tmp_path / "aside").rename(damaged)
    assert "Fitting participants (1)" in parsewave(*run).stderr
    assert (out / "sub-01/betas-ave.fif").stat().st_mtime_ns == written
    clusters = read_csv(out / "clusters.csv").query("reliable and sign > 0")
    for target, time, channel in [
        ("rnng_k20_surprisal", 0.25, "AFz"),
        ("rnng_k20_distance", 0.6, "CPz"),
    ]:
        found = clusters.query(f"target == '{target}' and tmin < {time} < tmax")
        assert channel in found.channels.item().split()
    assert "rnng_k20_distance beyond lstm_surprisal" in set(clusters.target)
    assert (
        read_csv(out / "roi.csv")
        .query("region == 'ANT' and target == 'rnng_k20_surprisal'")
        .reliable.item()
    )
    assert (
        json.loads((out / "sub-01/session.json").read_text())["cleaning"][0]["ica_components"] == 1
    )
    page = (out / "report.html").read_text("utf-8")
    assert "Simulated EEG of 10 participants" in page
    assert "Reliable effects" in page

    first = (out / "clusters.csv").read_text()
    assert "Testing" not in parsewave(*run).stderr
    assert (out / "clusters.csv").read_text() == first


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    """Two groups hear two stories in two conditions, counterbalanced. `Häufung` has an effect
    when they attend, and `rating` in the patients only."""
    folder, rng = tmp_path_factory.mktemp("german"), np.random.default_rng(0)
    vocabulary = "der Hund bellt laut und die Katze schläft weiter im Haus".split()
    stories = {}
    for name in "ab":
        table = pd.DataFrame(
            {
                "Word": rng.choice(vocabulary, 150),
                "Onset": np.cumsum(rng.integers(10, 30, 150)) / 50,
            }
        )
        table = table.assign(word_class="content", sentence=np.arange(150) // 9, same=1.0)
        stories[name] = table.assign(Häufung=rng.normal(size=150), rating=rng.normal(size=150))
        stories[name].to_csv(folder / f"{name}.csv", sep=";", decimal=",", index=False)
    rows, info = [], mne.create_info(["Fz", "F3", "F4", "Cz", "Pz", "P3"], 100.0, "eeg")
    for number in range(16):
        group = "patient" if number < 8 else "control"
        for story, condition in zip(
            "ab" if number % 2 else "ba", ("attend", "ignore"), strict=True
        ):
            table, eeg = stories[story], 5e-6 * rng.standard_normal((6, 7000))
            sizes = (condition == "attend") * table.Häufung + (group == "patient") * table.rating
            for sample, size in zip(
                np.round(100 * (2 + table.Onset)).astype(int), sizes, strict=True
            ):
                eeg[:, sample + 35 : sample + 46] += 4e-6 * size * np.hanning(11)
            raw = mne.io.RawArray(eeg, info, verbose="error").set_annotations(
                mne.Annotations(2, 0, "go")
            )
            raw.save(folder / f"p{number}{story}_raw.fif", verbose="error")
            rows.append(
                (f"p{number}", f"p{number}{story}_raw.fif", f"{story}.csv", "go", condition, group)
            )
    columns = ["Participant", "Recording", "Words", "Start", "Condition", "Group"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / "participants.csv", index=False)
    return folder


GERMAN = {
    "language": "de",
    "eeg.ocular": "none",
    "eeg.find_bads": False,
    "cluster.n_permutations": 500,
}


@pytest.mark.xdist_group("german")
def test_a_german_study_with_runs_conditions_and_groups(german, tmp_path):
    contrasts = {
        "cluster.contrasts": [["attend", "ignore"], ["patient", "control"]],
        "study.save_epochs": True,
    }
    result = api.analyze(german, tmp_path / "out", settings=GERMAN | contrasts)
    reliable = result.clusters.query("reliable and sign > 0 and tmin < 0.4 < tmax")
    assert {"Häufung", "Häufung: attend - ignore", "rating: patient - control"} <= set(
        reliable.target
    )
    assert not {"rating: attend - ignore", "Häufung: patient - control"} & set(
        result.clusters.query("reliable").target
    )
    fits = json.loads((tmp_path / "out/p0/session.json").read_text("utf-8"))["fits"]
    assert "constant" in fits["same"]["problem"]

    epochs = mne.read_epochs(tmp_path / "out/p0/words-epo.fif", verbose="error")
    design = epochs.metadata[
        ["run", "sentence", "position", "log_freq", "log_freq_prev", "log_freq_next", "rating"]
    ]
    design = design.assign(intercept=1)
    expected = mne.stats.linear_regression(epochs, design.to_numpy(), list(design))[
        "rating"
    ].beta.data
    ours = read_evokeds(tmp_path / "out/p0/betas-ave.fif")["rating"].data
    np.testing.assert_allclose(ours, expected, atol=1e-5 * np.abs(expected).max())


@pytest.mark.xdist_group("german")
def test_a_dask_cluster_gives_what_one_process_gives(german, tmp_path):
    settings = GERMAN | {
        "study.include": ["p0", "p1", "p2", "p3"],
        "cluster.against": "shuffled",
        "cluster.method": "tfce",
    }
    settings |= {"cluster.alpha": 0.2}
    alone = api.analyze(german, tmp_path / "alone", settings=settings, n_jobs=1)
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        api.analyze(
            german, tmp_path / "dask", settings=settings, scheduler=cluster.scheduler_address
        )
    assert len(alone.clusters) > 0
    for name in ("clusters.csv", "roi.csv"):
        assert (tmp_path / "alone" / name).read_bytes() == (tmp_path / "dask" / name).read_bytes()


def test_analysing_a_record_reproduces_its_live_coefficients(data, tmp_path):
    recording, words = (
        data / "eeg/eeglab/eeglab_data.set",
        shipped("replay_data") / "story_words.csv",
    )
    settings = sets(
        "parser.k=10", "eeg.ocular=ica", "eeg.reference=average", "eeg.bads=Cz", "epochs.tmax=0.8"
    )
    parsewave(
        "replay",
        recording,
        "--words",
        words,
        "--start",
        110.5,
        "--speed",
        "max",
        *settings,
        "--out",
        tmp_path / "live/p1",
    )
    parsewave("analyze", tmp_path / "live", "--out", tmp_path / "batch")
    live, batch = (read_evokeds(tmp_path / kind / "p1/betas-ave.fif") for kind in ("live", "batch"))
    assert list(live) == list(batch)
    for name, evoked in live.items():
        np.testing.assert_allclose(
            batch[name].data, evoked.data, atol=1e-6 * np.abs(evoked.data).max()
        )
    live, batch = (read_csv(tmp_path / kind / "p1/words.csv") for kind in ("live", "batch"))
    assert live.status.tolist() == batch.status.tolist()


def test_the_alice_layout_with_both_configs(data, tmp_path):
    study = tmp_path / "alice"
    simulate = ["--layout", "alice", "--words", ALICE_TABLE, "--participants", 2, "--out", study]
    parsewave("simulate", *simulate, *sets("simulation.effects=[]", "study.include=S13,S26"))
    quick = sets(
        "parser.k=10",
        "roi.targets=alice_rnng_k10_distance",
        "eeg.ocular=none",
        "eeg.find_bads=false",
        "cluster.decim=10",
    )
    parsewave("analyze", study, "--config", "alice", *quick, "--out", tmp_path / "ours")
    words = read_csv(tmp_path / "ours/S26/words.csv")
    assert (words.status == "no_marker").tolist() == (words.segment == 1).tolist()
    assert words.onset[174] == pytest.approx(53.938 + 0.48, abs=0.003)
    assert (
        len(read_evokeds(tmp_path / "ours/S26/betas-ave.fif")["alice_lstm_surprisal"].ch_names)
        == 61
    )
    roi = read_csv(tmp_path / "ours/roi.csv")
    assert roi.step.tolist() == ["RNNG-comp over baseline"] * 3 + ["RNNG over RNNG-comp"] * 3

    (study / "proc").mkdir()
    for path in (
        *(data / "alice/published-metrics").glob("alice180*"),
        *(data / f"alice/deepblue/proc/{n}.mat" for n in ("S13", "S26")),
    ):
        shutil.copyfile(path, study / ("proc" if path.suffix == ".mat" else "") / path.name)
    quick = sets(
        "cluster.decim=10", "regression.targets=published_rnng_k200_distance", "roi.targets=[]"
    )
    parsewave("analyze", study, "--config", "alice_published", *quick, "--out", tmp_path / "theirs")
    words = read_csv(tmp_path / "theirs/S26/words.csv")
    assert words["sample"][0] == 26848 + 149
    assert {"used", "lab_rejected"} <= set(words.status)


def test_own_textgrids_and_no_cleaning_equal_mne(data, tmp_path):
    table = read_csv(shipped("replay_data") / "story_words.csv").head(300)
    write_textgrid(
        tmp_path / "words.TextGrid",
        [Word(w, w, "", at, at + 0.05) for w, at in zip(table.word, table.onset, strict=True)],
        125,
    )
    recording = data / "eeg/eegmmidb/S001R05.edf"
    (tmp_path / "participants.csv").write_text(f"participant,recording\np1,{recording}\n")
    settings = {"parser.models": "lstm", "eeg.ocular": "none", "eeg.find_bads": False}
    result = api.analyze(tmp_path, tmp_path / "out", settings=settings)
    assert (result.participants, len(result.clusters)) == (["p1"], 0)
    assert (
        error_against_mne(tmp_path / "out/p1", mne.io.read_raw(recording, verbose="error")) < 1e-5
    )


@pytest.mark.xdist_group("german")
def test_bad_input_is_refused_before_anything_is_written(german, tmp_path):
    for settings, message in [
        ({"regression.targets": "ratin"}, "Did you mean 'rating'"),
        ({"cluster.contrasts": [["attend", "patient"]]}, "two groups, or two conditions"),
        ({"parser.models": "rnng"}, "is for language 'en'"),
        ({"study.include": "nobody"}, "No participant"),
    ]:
        with pytest.raises(api.InputError, match=message):
            api.analyze(german, tmp_path / "out", settings=GERMAN | settings)
    with pytest.raises(api.InputError, match="is not a study"):
        api.analyze(tmp_path, tmp_path / "out")
    with pytest.raises(api.InputError, match="already exists"):
        api.analyze(german, german, settings=GERMAN)
    assert not (tmp_path / "out").exists()


def test_the_cluster_command_finds_the_real_n400(data, tmp_path):
    files = sorted((data / "eeg/n400").glob("*-ave.fif"))
    run = [
        "cluster",
        *files,
        "--minus",
        "Control",
        "--out",
        tmp_path / "out",
        *sets("cluster.decim=4"),
    ]
    assert (
        "Did you mean 'Violation'" in parsewave(*run, "--condition", "violation", status=1).stderr
    )
    parsewave(*run, "--condition", "Violation")
    (found,) = read_csv(tmp_path / "out/clusters.csv").query("p_subjects < 0.05").itertuples()
    assert (found.sign, len(found.channels.split())) == (-1, 47)
    assert (found.tmin, found.tmax) == pytest.approx((0.359, 0.664), abs=0.001)
