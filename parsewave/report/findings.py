"""A cluster drawn as in the paper's Figure 3."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy.special import stdtrit

from parsewave.report.style import ORANGE, ScalpMaps, draw_wave


class Wave(NamedTuple):
    times: np.ndarray
    mean: np.ndarray
    margin: np.ndarray
    """Half the width of the 95% interval over participants."""


class Finding(NamedTuple):
    row: dict
    """Its row of `clusters.csv`."""
    wave: Wave
    """Averaged over the cluster's channels."""
    scalp: np.ndarray
    """(channels,) averaged over its times."""
    channels: np.ndarray
    corrected: Wave | None = None
    """The wave with overlap correction."""


def mean_wave(times: np.ndarray, values: np.ndarray, sides: np.ndarray | None = None) -> Wave:
    """The mean of (participants, points) values, or the difference of two groups' means."""
    groups = [values] if sides is None else [values[sides > 0], -values[sides < 0]]
    dof = len(values) - len(groups)
    variance = sum(len(group) * group.var(axis=0) for group in groups) / dof
    margin = stdtrit(dof, 0.975) * np.sqrt(variance * sum(1 / len(group) for group in groups))
    return Wave(times, np.sum([group.mean(axis=0) for group in groups], axis=0), margin)


def finding_figure(finding: Finding, maps: ScalpMaps, unit: str = "µV per unit") -> Figure:
    figure, row = Figure(figsize=(10, 3)), finding.row
    panels: list[tuple[str, Wave, dict[str, str]]] = [("", finding.wave, {})]
    if finding.corrected:
        panels = [
            ("epochs", finding.wave, {}),
            ("overlap-corrected", finding.corrected, {"color": ORANGE}),
        ]
    grid = {"left": 0.08, "right": 0.74, "top": 0.9, "bottom": 0.17, "wspace": 0.14}
    for axes, (title, wave, line) in zip(
        figure.subplots(1, len(panels), sharey=True, squeeze=False, gridspec_kw=grid)[0],
        panels,
        strict=True,
    ):
        axes.axvspan(1000 * row["tmin"], 1000 * row["tmax"], color="0.88", linewidth=0)
        draw_wave(axes, wave.times, wave.mean, wave.margin, **line)
        axes.set_title(title, y=1.0)
    figure.axes[0].set_ylabel(unit)
    if maps.possible:
        axes = figure.add_axes((0.755, 0.2, 0.17, 0.62))
        image = maps.draw(axes, finding.scalp, np.abs(finding.scalp).max(), finding.channels)
        axes.set_title(f"{1000 * row['tmin']:.0f}–{1000 * row['tmax']:.0f} ms", y=1.0)
        figure.colorbar(image, figure.add_axes((0.935, 0.25, 0.01, 0.5)))
    return figure
