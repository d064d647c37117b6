"""The cluster test on participants' `-ave.fif` files."""

from dataclasses import replace
from html import escape
from pathlib import Path

import mne
import numpy as np

from parsewave.eeg.channels import Layout, channel_key
from parsewave.errors import InputError, spelling_hint
from parsewave.io.files import require_file, require_new
from parsewave.io.montage import adjacency_of, layout_of
from parsewave.io.tables import write_rows
from parsewave.nodes.batch.cluster import describe_clusters, tested_times
from parsewave.pipelines.config import Config
from parsewave.report.findings import Finding, finding_figure, mean_wave
from parsewave.report.style import ScalpMaps, figure_html, figure_style
from parsewave.stats.permutation import cluster_test

_COLUMNS = ["target", "tmin", "tmax", "sign", "mass", "channels", "p_subjects"]


def cluster_files(
    paths: list[Path], conditions: list[str], config: Config, out: Path
) -> list[dict]:
    """Test one condition, or the first less the second, against zero. Returns the table's rows."""
    require_new(out)
    if len({path.resolve() for path in paths}) < max(len(paths), 2):
        raise InputError("Give one file for each of two or more participants, each file once.")
    data, times, layout = _read(paths, conditions, config)
    settings, tested = config.cluster, tested_times(times, config.cluster)
    options = settings.model_dump(
        include={"n_permutations", "seed", "method", "threshold", "tfce_step"}
    )
    result = cluster_test(data[:, tested], adjacency_of(layout), **options)
    name = " - ".join(conditions)
    places = describe_clusters(result.labels, result.masses, times[tested], layout.ch_names)
    rows: list[dict] = [
        {"target": name} | place | {"p_subjects": round(float(p), 8)}
        for place, p in zip(places, result.p_values, strict=True)
    ]
    write_rows(out / "clusters.csv", _COLUMNS, rows)

    with figure_style():
        report, maps = (
            mne.Report(title=escape(f"parsewave cluster test: {name}")),
            ScalpMaps(layout),
        )
        shown = [row for row in rows if row["p_subjects"] < settings.alpha]
        summary = (
            f"{len(paths)} participants, {len(result.null)} permutations: {len(shown)} of "
            f"{len(rows)} clusters have p < {settings.alpha:g}."
        )
        report.add_html(f"<p>{escape(summary)}</p>", "Summary")
        for number, row in enumerate(shown, 1):
            points = result.labels == number
            channels = points.any(axis=0)
            scalp = data[:, tested[points.any(axis=1)]].mean(axis=(0, 1))
            finding = Finding(
                row, mean_wave(times, data[:, :, channels].mean(axis=2)), scalp, channels
            )
            caption = (
                "The mean over the marked channels, with its 95% interval; p = "
                f"{row['p_subjects']:.3f}."
            )
            report.add_html(
                figure_html(finding_figure(finding, maps, "µV"), caption), f"Cluster {number}"
            )
        report.save(out / "report.html", open_browser=False)
    return rows


def _read(
    paths: list[Path], conditions: list[str], config: Config
) -> tuple[np.ndarray, np.ndarray, Layout]:
    """(participants, times, channels) on the EEG channels that are good in every file."""
    data, layouts, first = [], [], None
    for path in map(require_file, paths):
        try:
            found = mne.read_evokeds(path, verbose="error")
        except (ValueError, AttributeError, RuntimeError) as error:
            raise InputError(f"{path} is not an MNE -ave.fif file: {error}") from None
        names = [evoked.comment for evoked in found]
        for name in conditions:
            if names.count(name) != 1:
                raise InputError(
                    f"{path} needs one condition '{name}'. It has: "
                    f"{', '.join(names)}.{spelling_hint(name, names)}"
                )
        evoked, *minus = (found[names.index(name)] for name in conditions)
        first = evoked.times if first is None else first
        if evoked.times.shape != first.shape or not np.allclose(evoked.times, first, atol=1e-6):
            raise InputError(f"{path} does not have the same times as {paths[0]}.")
        data.append(evoked.data - minus[0].data if minus else evoked.data)
        layouts.append(layout_of(evoked.info, config.eeg))
    good = [
        {
            channel_key(n): i
            for i, n in enumerate(own.ch_names[: len(rows)])
            if own.ch_types[i] == "eeg" and n not in own.bads
        }
        for own, rows in zip(layouts, data, strict=True)
    ]
    if not (shared := [key for key in good[0] if all(key in own for own in good)]):
        raise InputError("No EEG channel is good in all the files.")
    stacked = np.array(
        [rows[[own[key] for key in shared]].T for rows, own in zip(data, good, strict=True)]
    )
    return (
        stacked,
        evoked.times,
        replace(layouts[0].subset([good[0][key] for key in shared]), bads=[]),
    )
