"""Effects that were planted in simulated EEG, beside what the regression recovered."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy.special import stdtrit

from parsewave.eeg.simulation import Response
from parsewave.io.session import Session
from parsewave.report.style import MICROVOLTS, ORANGE, ScalpMaps, draw_wave

COMPARISON_HEADER = (
    "Target",
    "Channel",
    "Planted",
    "Recovered (95% interval)",
    "Largest at",
    "Map r",
)


class Planted(NamedTuple):
    target: str
    response: Response
    volts_per_unit: float


class _Pair(NamedTuple):
    planted: np.ndarray
    """(channels, times), as are the next two."""
    recovered: np.ndarray
    margin: np.ndarray
    channel: int
    """Where the planted effect peaks."""
    time: int


def _pair(session: Session, effect: Planted) -> _Pair:
    field = effect.response.field(session.layout.positions)
    course = effect.response.course(session.times)
    beta, stderr = (wave[: len(field)] for wave in session.waves(effect.target))
    margin = stdtrit(session.fits[effect.target].dof, 0.975) * stderr
    planted = effect.volts_per_unit * np.outer(field, course)
    return _Pair(planted, beta, margin, int(field.argmax()), int(course.argmax()))


def comparison_row(session: Session, effect: Planted) -> list[str]:
    planted, recovered, margin, channel, time = _pair(session, effect)
    size, half = MICROVOLTS * recovered[channel, time], MICROVOLTS * margin[channel, time]
    return [
        effect.target,
        session.layout.ch_names[channel],
        f"{MICROVOLTS * effect.volts_per_unit:.2f} µV at {1000 * session.times[time]:.0f} ms",
        f"{size:.2f} µV ({size - half:.2f} to {size + half:.2f})",
        f"{1000 * session.times[recovered[channel].argmax()]:.0f} ms",
        f"{np.corrcoef(planted[:, time], recovered[:, time])[0, 1]:.2f}",
    ]


def comparison_figure(session: Session, effects: list[Planted]) -> Figure:
    figure = Figure(figsize=(10, 2.4 * len(effects)), layout="constrained")
    rows = figure.subplots(len(effects), 3, width_ratios=(3, 1, 1), squeeze=False)
    maps, ms = ScalpMaps(session.layout), 1000 * session.times
    for effect, (wave, left, right) in zip(effects, rows, strict=True):
        planted, recovered, margin, channel, time = _pair(session, effect)
        draw_wave(wave, session.times, recovered[channel], margin[channel], label="recovered")
        wave.plot(ms, MICROVOLTS * planted[channel], "--", color=ORANGE, label="planted")
        title = f"{effect.target} at {session.layout.ch_names[channel]} (simulated EEG)"
        wave.set(title=title, ylabel="µV per unit")
        wave.legend(frameon=False, loc="upper left")
        for axes, name, values in ((left, "planted", planted), (right, "recovered", recovered)):
            image = maps.draw(axes, values[:, time], effect.volts_per_unit)
            axes.set_title(f"{name}, {ms[time]:.0f} ms")
        figure.colorbar(image, ax=right, shrink=0.7, label="µV per unit")
    return figure
