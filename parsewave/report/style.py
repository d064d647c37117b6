"""What all figures and report pages share."""

import base64
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any

import matplotlib
import mne
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from scipy.interpolate import RBFInterpolator

from parsewave.eeg.channels import Layout

MICROVOLTS = 1e6
BLUE, ORANGE = "#1f5fa8", "#d9730d"
_MAP_PIXELS = 64


@contextmanager
def figure_style() -> Iterator[None]:
    settings: Any = {
        "text.parse_math": False,  # users' names may hold dollar signs
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    with matplotlib.rc_context(settings), mne.use_log_level("error"):
        yield


def draw_wave(
    axes: Axes, times: np.ndarray, wave: np.ndarray, margin: np.ndarray, **line: Any
) -> None:
    """A wave in volts with its interval, drawn in µV against milliseconds."""
    ms, low, high = 1000 * times, MICROVOLTS * (wave - margin), MICROVOLTS * (wave + margin)
    colour = line.pop("color", BLUE)
    axes.axhline(0, color="0.6", linewidth=0.6)
    axes.axvline(0, color="0.6", linewidth=0.6)
    axes.fill_between(ms, low, high, color=colour, alpha=0.2, linewidth=0)
    axes.plot(ms, MICROVOLTS * wave, color=colour, linewidth=1.3, **line)
    axes.set(xlim=(ms[0], ms[-1]), xlabel="ms from word onset")


class ScalpMaps:
    """Draws the channels that have a position of their own.

    A report has dozens of maps of one cap, so the interpolation is one matrix, made once.
    """

    def __init__(self, layout: Layout) -> None:
        self._channels = layout.placed()
        self.possible = len(self._channels) >= 4
        if self.possible:
            self._places = layout.from_above()[self._channels]
            self._radius = 1.05 * max(np.linalg.norm(self._places, axis=1).max(), 1)
            steps = np.linspace(-self._radius, self._radius, _MAP_PIXELS)
            pixels = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
            from_channels = RBFInterpolator(
                self._places, np.eye(len(self._places)), kernel="linear", smoothing=1e-9
            )
            self._weights = from_channels(pixels)

    def draw(
        self, axes: Axes, volts: np.ndarray, limit: float, mask: np.ndarray | None = None
    ) -> Any:
        """From above, nose up. `mask` marks channels."""
        microvolts, edge = MICROVOLTS * self._weights @ volts[self._channels], self._radius
        image = axes.imshow(
            microvolts.reshape(_MAP_PIXELS, _MAP_PIXELS),
            cmap="RdBu_r",
            vmin=-MICROVOLTS * limit,
            vmax=MICROVOLTS * limit,
            origin="lower",
            extent=(-edge, edge, -edge, edge),
        )
        image.set_clip_path(Circle((0, 0), edge, transform=axes.transData))
        angles = np.linspace(0, 2 * np.pi, 61)
        nose = np.array([[np.nan, -0.15, 0, 0.15], [np.nan, 0.99, 1.15, 0.99]])
        axes.plot(*np.hstack([[np.cos(angles), np.sin(angles)], nose]), color="k", linewidth=1)
        axes.plot(*self._places.T, ".", color="0.2", markersize=1)
        if mask is not None:
            axes.plot(*self._places[mask[self._channels]].T, "o", color="k", markersize=2)
        axes.set(xlim=(-edge, edge), ylim=(-edge, max(edge, 1.17)))
        axes.set_axis_off()
        return image


def figure_html(figure: Figure, caption: str) -> str:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=110, pil_kwargs={"compress_level": 3})
    source = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    return (
        f'<figure class="figure"><img class="img-fluid" src="{source}" alt="{escape(caption)}">'
        f'<figcaption class="figure-caption">{escape(caption)}</figcaption></figure>'
    )


def table_html(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    head = f"<thead>{line(header, 'th')}</thead>" if header else ""
    body = "".join(line(row, "td") for row in rows)
    style = "font-size: 0.75rem" if len(header) > 6 else ""
    return (
        f'<div class="table-responsive" style="{style}"><table class="table table-sm '
        f'table-striped">{head}<tbody>{body}</tbody></table></div>'
    )
