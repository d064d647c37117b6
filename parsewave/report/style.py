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

from parsewave.eeg.channels import Layout
from parsewave.io.montage import info_of

MICROVOLTS = 1e6
BLUE, ORANGE = "#1f5fa8", "#d9730d"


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
    """Draws the channels that have a position of their own."""

    def __init__(self, layout: Layout) -> None:
        self._channels = layout.placed()
        self.possible = len(self._channels) >= 4
        self._info = info_of(layout.subset(self._channels)) if self.possible else None

    def draw(
        self, axes: Axes, volts: np.ndarray, limit: float, mask: np.ndarray | None = None
    ) -> Any:
        image, _ = mne.viz.plot_topomap(
            MICROVOLTS * volts[self._channels],
            self._info,
            axes=axes,
            vlim=(-MICROVOLTS * limit, MICROVOLTS * limit),
            cmap="RdBu_r",
            contours=0,
            res=48,
            mask=None if mask is None else mask[self._channels],
            mask_params={"markersize": 2.5, "markerfacecolor": "k", "markeredgewidth": 0},
            show=False,
        )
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
