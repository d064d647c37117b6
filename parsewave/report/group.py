"""A study's report: the paper's tables and figure, quality checks, and a methods paragraph."""

from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import mne
import numpy as np
from matplotlib.figure import Figure

from parsewave import __version__
from parsewave.eeg.channels import Layout
from parsewave.eeg.rejection import describe_rule
from parsewave.report.findings import Finding, finding_figure
from parsewave.report.session import describe_band, describe_baseline
from parsewave.report.style import ScalpMaps, figure_html, figure_style, table_html
from parsewave.stats.terms import Term


@dataclass(frozen=True)
class StudySummary:
    config: dict[str, Any]
    simulated: bool
    layout: Layout
    notes: dict[str, dict[str, Any]]
    """For each participant in the group, what their fit noted."""
    missing: dict[str, str]
    excluded: list[str]
    terms: list[Term]
    effects: list[dict]
    """Each tested effect, with its best cluster if it has one."""
    regions: list[dict]
    findings: list[Finding]
    predictors: dict[str, np.ndarray]
    n_draws: tuple[int, int]
    """Over participants, and over words."""


def write_group_report(study: StudySummary, path: Path) -> None:
    with figure_style():
        report, maps = (
            mne.Report(title="parsewave study" + ": simulated EEG" * study.simulated),
            ScalpMaps(study.layout),
        )
        report.add_html(_overview(study), "Summary", tags=("summary",))
        report.add_html(_effects(study), "Whole head", tags=("tables",))
        for finding in study.findings:
            row = finding.row
            caption = (
                f"{row['target']}, {row['word_class']} "
                f"words{', simulated EEG' * study.simulated}. The mean "
                "over the marked channels, with its 95% interval over participants; the cluster "
                "is shaded. "
                f"p over participants {_p(row['p_subjects'])}, over words {_p(row['p_words'])}, "
                f"corrected {_p(row['p_corrected'])}."
            )
            title = escape(f"{row['target']}, {_window(row)}")
            section = "Reliable effects" if row["reliable"] else "Not reliable"
            report.add_html(
                figure_html(finding_figure(finding, maps), caption),
                title,
                tags=("figures",),
                section=section,
            )
        report.add_html(_regions(study), "Regions of interest", tags=("tables",))
        report.add_html(_correlations(study.predictors), "Predictors", tags=("checks",))
        report.add_html(_quality(study), "Participants", tags=("checks",))
        report.add_html(f"<p>{escape(methods_paragraph(study))}</p>", "Methods", tags=("summary",))
        report.save(path, open_browser=False, overwrite=True)


def _p(value: float) -> str:
    return f"{value:.3f}" if value >= 0.001 else f"{value:.1g}"


def _window(row: dict) -> str:
    return f"{1000 * row['tmin']:.0f}–{1000 * row['tmax']:.0f} ms"


def _verdict(row: dict) -> list[str]:
    return [
        *(_p(row[name]) for name in ("p_subjects", "p_words", "p_corrected")),
        "yes" if row["reliable"] else "no",
    ]


_VERDICT_HEADER = ("p, participants", "p, words", "p, corrected", "Reliable")


def _overview(study: StudySummary) -> str:
    alerts = [
        f"{name} is missing from the group result. {why}" for name, why in study.missing.items()
    ]
    if 0 < min(study.n_draws) * study.config["cluster"]["alpha"] <= 2:
        alerts.append(
            "There are too few participants, words or permutations for an effect to be reliable."
        )
    n_effects, n_rows = (
        sum(row.get("reliable", False) for row in rows) for rows in (study.effects, study.regions)
    )
    text = (
        f"{len(study.notes)} participants. {n_effects} of {len(study.effects)} effects are "
        "reliable over "
        f"the whole head, and {n_rows} of {len(study.regions)} steps in the regions. An effect "
        "is reliable "
        "when it holds both over participants and over words, after correction for all that was "
        "tested."
    )
    if study.excluded:
        text += f" Left out by the config: {', '.join(study.excluded)}."
    banners = "".join(f'<div class="alert alert-warning">{escape(alert)}</div>' for alert in alerts)
    return f"{banners}<p>{escape(text)}</p>"


def _effects(study: StudySummary) -> str:
    rows = []
    for effect in study.effects:
        cells = [effect["target"], effect["word_class"], effect["participants"]]
        if "mass" in effect:
            cells += [
                f"{_window(effect)}, {'positive' if effect['sign'] > 0 else 'negative'}",
                *_verdict(effect),
            ]
        else:
            cells += [
                "no cluster" if effect["tested"] else "too few fits to test",
                "",
                "",
                "",
                "no",
            ]
        rows.append(cells)
    header = ("Target", "Words", "Participants", "Best cluster", *_VERDICT_HEADER)
    return "<p>The paper's Table 3 gives the uncorrected p over participants.</p>" + table_html(
        header, rows
    )


def _regions(study: StudySummary) -> str:
    if not study.regions:
        return (
            "<p>Not tested: that needs two participants, and channel positions or roi.regions.</p>"
        )
    note = next(iter(study.notes.values()))
    where = [
        (name, _window({"tmin": start, "tmax": end}), " ".join(note["regions"][name]))
        for name, (start, end) in note["windows"].items()
    ]
    rows = [
        [
            *(row["region"], row["target"], row["word_class"], row["step"], f"{row['chi2']:.2f}"),
            *(
                _p(row["p_lrt"]),
                _p(row["p_bonferroni"]),
                f"{1e6 * row['slope']:.3g}",
                *_verdict(row),
            ),
        ]
        for row in sorted(study.regions, key=lambda row: row["region"])
    ]
    header = (
        "Region",
        "Target",
        "Words",
        "Step",
        "χ²(1)",
        "p",
        "p, Bonferroni",
        "µV per unit",
        *_VERDICT_HEADER,
    )
    lead = (
        "<p>The likelihood-ratio tests are the paper's Table 4. They take every word as "
        "independent, so the verdict rests on the last columns.</p>"
    )
    return lead + table_html(("Region", "Window", "Channels"), where) + table_html(header, rows)


def _correlations(predictors: dict[str, np.ndarray]) -> str:
    import pandas as pd

    matrix, size = pd.DataFrame(predictors).corr().to_numpy(), min(4 + 0.3 * len(predictors), 12)
    figure = Figure(figsize=(size + 1, size), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1), shrink=0.6, label="r")
    axes.set_xticks(range(len(matrix)), predictors, rotation=90, size=7)
    axes.set_yticks(range(len(matrix)), predictors, size=7)
    for (row, column), r in np.ndenumerate(matrix) if len(matrix) <= 20 else ():
        axes.text(
            column,
            row,
            f"{r:.2f}",
            ha="center",
            va="center",
            size=6.5,
            color="w" if abs(r) > 0.6 else "k",
        )
    return figure_html(figure, "Correlations between the predictors, over the tested words.")


def _quality(study: StudySummary) -> str:
    def listed(items: dict[str, Any]) -> str:
        return ", ".join(f"{name} ({value})" for name, value in items.items())

    rows = []
    for name, note in study.notes.items():
        tested = study.config["cluster"]["word_classes"]
        unfitted = {
            n: why
            for n, why in note["problems"].items()
            if ("function" if n.startswith("function/") else "content") in tested
        }
        problems = listed(
            unfitted | dict.fromkeys(note["dropped"], "a constant or collinear control")
        )
        others = {status: count for status, count in note["counts"].items() if status != "used"}
        rows.append(
            (
                name,
                note["counts"].get("used", 0),
                listed(others),
                listed(note["bads"]),
                note["components"],
                problems,
            )
        )
    header = (
        "Participant",
        "Words used",
        "Not used",
        "Bad channels",
        "Components removed",
        "Not fitted",
    )
    return table_html(header, rows) + "<p>Each participant's folder has a report of its own.</p>"


def methods_paragraph(study: StudySummary) -> str:
    eeg, epochs, cluster = (study.config[name] for name in ("eeg", "epochs", "cluster"))
    reference = ", ".join(eeg["reference"])
    controls = [
        name
        for name in study.terms[0].controls
        if all(name in (*t.controls, t.target) for t in study.terms)
    ]
    unknown = sorted(
        {name for term in study.terms for name in term.controls if name.endswith("_unk")}
    )
    statistic = (
        "TFCE"
        if cluster["method"] == "tfce"
        else f"cluster mass (threshold p < {cluster['threshold']:g})"
    )
    sentences = [
        f"{'Simulated ' * study.simulated}EEG of {len(study.notes)} participants "
        f"({len(study.layout.ch_names)} channels, {study.layout.sfreq:g} Hz) was analysed with "
        f"parsewave {__version__}.",
        f"It was re-referenced ({reference})."
        if reference
        else "The reference was left as recorded.",
        "Bad channels were found automatically." * eeg["find_bads"],
        "Bad channels were replaced by spherical splines."
        if eeg["interpolate"]
        else "Bad channels were left out.",
        "Ocular components were removed by ICA." * (eeg["ocular"] == "ica"),
        f"The filter was {describe_band(eeg)}.",
        f"Epochs ran from {epochs['tmin']:g} to {epochs['tmax']:g} s around word onsets "
        f"(baseline: {describe_baseline(epochs)}).",
        f"The rejection rule was: {describe_rule(eeg['reject'])}.",
        "Timings, rejections, bad channels and ICA were those released by the study's authors."
        * study.config["study"]["alice_as_published"],
        "For each participant, time and channel, each target was fitted in its own "
        "least-squares model, "
        "content and function words apart, with an intercept per run and the controls "
        f"{', '.join(controls) or '(none)'}.",
        f"A model's targets also had its unknown-word flag as a control ({', '.join(unknown)})."
        * bool(unknown),
        "Sound power was left out, since there was no audio."
        * (
            "sound_power" in study.config["regression"]["controls"]
            and "sound_power" not in controls
        ),
        f"Coefficients of {' and '.join(cluster['word_classes'])} words from {cluster['tmin']:g} "
        "to "
        f"{min(cluster['tmax'], epochs['tmax']):g} s were tested against "
        f"{'zero' if cluster['against'] == 'zero' else 'those of a model with shuffled rows'} by "
        f"{statistic}, with "
        f"{study.n_draws[0]} permutations of participants (seed {cluster['seed']}), and again with "
        f"{study.n_draws[1]} circular shifts of the residualised target along the story.",
        "Regions were compared by likelihood-ratio tests of random-intercept models, and tested "
        "in the same two ways." * bool(study.regions),
        f"An effect counted as reliable if both tests gave p < {cluster['alpha']:g} after "
        "correction by the "
        "maximum statistic across all targets and regions.",
    ]
    return " ".join(filter(None, sentences))
