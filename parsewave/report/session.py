"""One listener's report: what was done, what became of each word, and the coefficients."""

from collections import Counter
from html import escape
from itertools import pairwise
from pathlib import Path

import mne
import numpy as np
from matplotlib.figure import Figure
from scipy.special import stdtrit

from parsewave.eeg.rejection import describe_rule
from parsewave.io.session import Session, failure_text
from parsewave.report.course import course_sections
from parsewave.report.style import ScalpMaps, draw_wave, figure_html, figure_style, table_html
from parsewave.speech.lexicon import CONTENT, FUNCTION
from parsewave.status import MEANINGS, Status

_N_MAPS = 5


def write_report(
    session: Session, path: Path, opening: dict[str, str] | None = None, n_drawn: int = 32
) -> None:
    """`opening` holds further sections, as HTML by title, to go first. Only the first
    `n_drawn` fits get a figure."""
    title = "parsewave session" + ": simulated EEG" * session.simulated
    with figure_style():
        report = mne.Report(title=title)
        sections = {**(opening or {}), "Methods": _methods(session), "Words": _words(session)}
        if session.course:
            sections |= course_sections(session.course)
        for heading, html in sections.items():
            report.add_html(html, heading, tags=("summary",))
        maps = ScalpMaps(session.layout)
        for name in list(session.fits)[:n_drawn]:
            kind = FUNCTION if name.startswith(f"{FUNCTION}/") else CONTENT
            heading = escape(name.removeprefix(f"{FUNCTION}/"))
            html = _fit(session, name, maps)
            report.add_html(html, heading, tags=(kind,), section=f"{kind.title()} words")
        if len(session.fits) > n_drawn:
            rest = f"<p>All {len(session.fitted)} fits are in betas-ave.fif and stderr-ave.fif.</p>"
            report.add_html(rest, "Other targets", tags=("summary",))
        report.save(path, open_browser=False, overwrite=True)


def describe_band(eeg: dict) -> str:
    sides = (("high-pass", eeg["l_freq"]), ("low-pass", eeg["h_freq"]))
    edges = [f"{name} {edge:g} Hz" for name, edge in sides if edge]
    return f"zero-phase FIR, {', '.join(edges)}" if edges else "none"


def describe_baseline(epochs: dict) -> str:
    return "none" if epochs["baseline"] == "none" else "{:g} to {:g} s".format(*epochs["baseline"])


def _methods(session: Session) -> str:
    layout, controls = session.layout, session.config["regression"]["controls"]
    eeg, epochs = session.config["eeg"], session.config["epochs"]
    absent = [name for name in controls if not any(name in term.controls for term in session.terms)]
    rows = [
        ("Recording", "simulated" if session.simulated else Path(session.source).name),
        ("Channels fitted", f"{len(layout.ch_names)}, at {layout.sfreq:g} Hz"),
        ("Reference", ", ".join(eeg["reference"]) or "as recorded"),
        ("Eyes", "ocular components removed by ICA" if eeg["ocular"] == "ica" else "no correction"),
        ("Filter", describe_band(eeg)),
        (
            "Epochs",
            f"{epochs['tmin']:g} to {epochs['tmax']:g} s; baseline {describe_baseline(epochs)}",
        ),
        ("Rejection", describe_rule(eeg["reject"])),
        ("Models", ", ".join(session.model_hashes) or "none"),
        ("Controls", ", ".join(name for name in controls if name not in absent) or "none"),
    ]
    for cleaning in session.cleanings:
        bads = ", ".join(f"{name} ({reason})" for name, reason in cleaning.bads.items())
        rows.append(
            (
                "Cleaning",
                f"bad channels: {bads or 'none'}; {cleaning.n_components} components removed",
            )
        )
    if "sound_power" in absent:
        rows.append(("Left out", "sound_power, since there is no audio"))
    for name, weights in session.regions.items():
        rows.append((f"Region: {name}", " ".join(np.array(layout.ch_names)[weights > 0])))
    alerts = [failure_text(node, reason) for node, reason in session.failures.items()]
    alerts += ["The session was stopped early."] * session.interrupted
    banners = "".join(f'<div class="alert alert-warning">{escape(text)}</div>' for text in alerts)
    return banners + table_html((), rows)


def _words(session: Session) -> str:
    counts = Counter(
        zip(session.statuses, (word.word_class for word in session.words), strict=True)
    )
    rows = [
        (status.value, counts[status, CONTENT], counts[status, FUNCTION], MEANINGS[status])
        for status in Status
        if status in session.statuses or status is Status.USED
    ]
    html = table_html(("Status", "Content words", "Function words", "Meaning"), rows)
    if session.over_limit:
        worst = ", ".join(f"{name} ({n})" for name, n in session.over_limit.most_common(8))
        html += f"<p>Channels furthest over the limit, and how often: {escape(worst)}.</p>"
    present = [row[0] for row in rows]
    figure = Figure(figsize=(10, 0.8 + 0.25 * len(present)), layout="constrained")
    axes = figure.subplots()
    axes.plot(
        session.onsets, [present.index(status) for status in session.statuses], "|", color="0.2"
    )
    axes.set_yticks(range(len(present)), present)
    axes.set(ylim=(len(present) - 0.5, -0.5), xlabel="seconds into the recording")
    return html + figure_html(figure, "Each word that has a time, by its status.")


def _fit(session: Session, name: str, maps: ScalpMaps) -> str:
    fit = session.fits[name]
    if fit.beta is None:
        return f"<p>Not fitted: {escape(fit.problem)}.</p>"
    beta, stderr = session.waves(name)
    n_channels, margin = len(session.layout.ch_names), stdtrit(fit.dof, 0.975) * stderr
    figure = Figure(figsize=(10, 4.2 if maps.possible else 2.5))
    row = figure.subplots(
        1,
        len(session.regions),
        sharey=True,
        squeeze=False,
        gridspec_kw={
            "left": 0.08,
            "right": 0.98,
            "top": 0.9,
            "bottom": 0.52 if maps.possible else 0.2,
            "wspace": 0.1,
        },
    )[0]
    for index, (axes, region) in enumerate(zip(row, session.regions, strict=True), n_channels):
        draw_wave(axes, session.times, beta[index], margin[index])
        axes.set_title(region, y=1.0)
    row[0].set_ylabel("µV per unit")
    if maps.possible:
        _draw_maps(figure, session.times, beta, maps)
    caption = (
        f"{name}, {fit.n_words} words{' of simulated EEG' * session.simulated}. Bands are 95% "
        "intervals for one time point at a time, and take overlapping epochs as independent."
    )
    if fit.dropped_controls:
        caption += f" Constant or collinear, so left out: {', '.join(fit.dropped_controls)}."
    return figure_html(figure, caption)


def _draw_maps(figure: Figure, times: np.ndarray, beta: np.ndarray, maps: ScalpMaps) -> None:
    edges = np.linspace(0, times[-1], _N_MAPS + 1)
    cuts = np.searchsorted(times, edges)
    means = [beta[:, start : stop + 1].mean(axis=1) for start, stop in pairwise(cuts)]
    limit = float(np.abs(means).max()) or 1e-9
    for index, mean in enumerate(means):
        axes = figure.add_axes((0.06 + 0.165 * index, 0.01, 0.15, 0.32))
        image = maps.draw(axes, mean, limit)
        axes.set_title(f"{1000 * edges[index]:.0f}–{1000 * edges[index + 1]:.0f} ms", y=1.0, size=9)
    figure.colorbar(image, figure.add_axes((0.9, 0.05, 0.012, 0.28)), label="µV per unit")
