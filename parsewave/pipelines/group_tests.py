"""The group stage of the batch graph: clusters and regions, one verdict over both, and overlap."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from parsewave.io.montage import adjacency_of
from parsewave.io.studies.study import Study
from parsewave.nodes.cache import Stored, key_of
from parsewave.nodes.cluster import (
    ClusterJob,
    describe_clusters,
    read_clusters,
    run_cluster_job,
    tested_times,
)
from parsewave.nodes.group import Effect, Group
from parsewave.nodes.listener import word_test_step
from parsewave.nodes.overlap import OverlapJob, run_overlap_job
from parsewave.nodes.roi import RoiJob, read_regions, run_roi_job
from parsewave.pipelines.config import Config
from parsewave.pipelines.study_design import StudyDesign
from parsewave.report.findings import Finding, Wave, mean_wave
from parsewave.stats.verdict import Verdict, judge

_VERDICT = ["p_subjects", "p_words", "p_corrected", "reliable"]
CLUSTER_COLUMNS = ["target", "word_class", "tmin", "tmax", "sign", "mass", "channels", *_VERDICT]
ROI_COLUMNS = [
    "region",
    "target",
    "word_class",
    "step",
    "chi2",
    "df",
    "p_lrt",
    "p_bonferroni",
    "slope",
    "t_subjects",
    *_VERDICT,
]
_MOST_UNRELIABLE_DRAWN = 4

RunJobs = Callable[[str, Callable[[Any], Any], Sequence[Any]], object]


class GroupTests:
    """Runs the tests when made. `clusters`, `regions` and `effects` are rows of tables."""

    def __init__(
        self,
        study: Study,
        design: StudyDesign,
        group: Group,
        notes: dict[str, dict[str, Any]],
        config: Config,
        out: Path,
        run_jobs: RunJobs,
    ) -> None:
        self._study, self._design, self._group, self._config = study, design, group, config
        self._out, self._run_jobs = out, run_jobs
        self._times = config.epochs.times(group.layout.sfreq)
        self._members_key = key_of([member.stored.key for member in group.members])
        longest = max(
            len(p.rows) for stories in group.predictors.values() for p in stories.values()
        )
        self._n_shifts = min(config.cluster.n_permutations, longest)

        cluster_jobs, roi_jobs = self._cluster_jobs(), self._roi_jobs(notes)
        run_jobs("Testing clusters", run_cluster_job, cluster_jobs)
        run_jobs("Testing regions", run_roi_job, roi_jobs)
        tested = [
            (job.effect, found) for job in cluster_jobs if (found := read_clusters(job.stored))
        ]
        regions = [entry for job in roi_jobs for entry in read_regions(job.stored)]
        by_cluster, by_region = judge(
            [[(f.subjects, f.words) for _, f in tested], [pair for _, pair in regions]]
        )
        self.n_draws = (len(tested[0][1].subjects.null), self._n_shifts) if tested else (0, 0)

        times = self._times[tested_times(self._times, config.cluster)]
        self._rows: list[tuple[Effect, np.ndarray, list[dict]]] = []
        for (effect, found), verdict in zip(tested, by_cluster, strict=True):
            places = describe_clusters(found.labels, found.masses, times, group.layout.ch_names)
            named = {"target": effect.name, "word_class": effect.word_class}
            rows = [
                named | place | self._verdict(verdict, index) for index, place in enumerate(places)
            ]
            self._rows.append((effect, found.labels, rows))
        self.clusters = [row for _, _, rows in self._rows for row in rows]
        n_tests = len({(row["region"], row["target"], row["word_class"]) for row, _ in regions})
        self.regions = [
            row | {"p_bonferroni": min(row["p_lrt"] * n_tests, 1.0)} | self._verdict(verdict, 0)
            for (row, _), verdict in zip(regions, by_region, strict=True)
        ]
        best = {
            (effect.name, effect.word_class): min(rows, key=_rank)
            for effect, _, rows in self._rows
            if rows
        }
        self.effects = [
            {"target": job.effect.name, "word_class": job.effect.word_class}
            | job.stored.note()
            | best.get((job.effect.name, job.effect.word_class), {})
            for job in cluster_jobs
        ]

    def _verdict(self, verdict: Verdict, index: int) -> dict[str, float | bool]:
        p = {name: round(float(values[index]), 8) for name, values in verdict._asdict().items()}
        return p | {"reliable": p["p_corrected"] < self._config.cluster.alpha}

    def _stored(self, kind: str, name: object, *inputs: object) -> Stored:
        """One file per name, so that a changed setting replaces its old result."""
        path = self._out / ".cache" / f"{kind}-{key_of(name)[:16]}.safetensors"
        return Stored(path, key_of(self._members_key, name, *inputs))

    def _cluster_jobs(self) -> list[ClusterJob]:
        group, settings = self._group, self._config.cluster
        levels = ["", *dict.fromkeys(name for pair in settings.contrasts for name in pair)]
        if not (pooled := self._stored("pooled", "", levels)).is_current():
            parts = {
                f"{word_class}/{story}/{level}": found
                for word_class, stories in group.predictors.items()
                for story in stories
                for level in levels
                if (found := group.pool("eeg", word_class, story, level))
            }
            arrays = {
                f"{n}/{key}": a
                for key in parts
                for n, a in zip(("counts", "means"), parts[key], strict=True)
            }
            pooled.write(arrays, list(parts))
        step, adjacency = (
            word_test_step(group.layout.sfreq, self._config.eeg),
            adjacency_of(group.layout),
        )
        return [
            ClusterJob(
                effect,
                group,
                pooled,
                self._times,
                step,
                self._n_shifts,
                adjacency,
                settings,
                self._stored("cluster", effect, settings),
            )
            for effect in self._design.effects
        ]

    def _roi_jobs(self, notes: dict[str, dict[str, Any]]) -> list[RoiJob]:
        config, regions = self._config, [list(note["regions"]) for note in notes.values()]
        if not regions[0] or any(own != regions[0] for own in regions):
            return []
        return [
            RoiJob(
                target,
                word_class,
                steps,
                regions[0],
                config.roi.drop_where,
                self._group,
                self._n_shifts,
                config.cluster,
                self._stored(
                    "roi", [target, word_class], steps, config.roi.drop_where, config.cluster
                ),
            )
            for word_class in config.cluster.word_classes
            for target, steps in self._design.roi_steps.items()
        ]

    def predictors(self) -> dict[str, np.ndarray]:
        """Every target and control, over the tested words of all stories."""
        names = list(
            dict.fromkeys(n for term in self._design.terms for n in (term.target, *term.controls))
        )
        names.sort(key=lambda name: all(name != term.target for term in self._design.terms))
        parts = [
            p.matrix(names) for stories in self._group.predictors.values() for p in stories.values()
        ]
        return dict(zip(names, np.concatenate(parts).T, strict=True))

    def findings(self) -> list[Finding]:
        """Each effect's reliable clusters, with overlap correction; then a few that are not."""
        config = self._config
        clusters = [
            (e, labels == n, row)
            for e, labels, rows in self._rows
            for n, row in enumerate(rows, 1)
            if row["p_subjects"] < config.cluster.alpha
            or (n == 1 and e.term.name in config.overlap.targets)
        ]
        clusters.sort(key=lambda cluster: _rank(cluster[2]))
        corrected = [
            c for c in clusters if c[2]["reliable"] or c[0].term.name in config.overlap.targets
        ]
        others = [c for c in clusters if not any(c is chosen for chosen in corrected)][
            :_MOST_UNRELIABLE_DRAWN
        ]
        overlap = self._fit_overlap([effect for effect, _, _ in corrected])
        findings, tested = [], tested_times(self._times, config.cluster)
        for number, (effect, points, row) in enumerate(corrected + others):
            channels, (betas, present) = points.any(axis=0), self._group.betas(effect)
            sides = self._group.sides(effect)
            sides = None if sides is None else sides[present]
            span = slice(tested[points.any(axis=1)][0], tested[points.any(axis=1)][-1] + 1)
            findings.append(
                Finding(
                    row,
                    mean_wave(self._times, betas[:, :, channels].mean(axis=2), sides),
                    mean_wave(np.zeros(0), betas[:, span].mean(axis=1), sides).mean,
                    channels,
                    self._corrected_wave(effect, overlap, channels, present, sides)
                    if number < len(corrected)
                    else None,
                )
            )
        return findings

    def _conditions(self, effect: Effect) -> Sequence[str]:
        return effect.contrast if effect.contrast and not self._group.is_between(effect) else [""]

    def _fit_overlap(self, effects: list[Effect]) -> list[Stored]:
        unique = {
            (e.word_class, e.term.name, c): (e.word_class, e.term, c)
            for e in effects
            for c in self._conditions(e)
        }
        wanted, config = [unique[key] for key in sorted(unique)], self._config
        jobs = []
        for member in self._group.members if wanted else ():
            participant, folder = self._study.participant(member.name), member.stored.path.parent
            stored = Stored(
                folder / "overlap.safetensors",
                key_of(member.stored.key, wanted, config.overlap.envelope),
            )
            stories = {run.story: self._study.stories[run.story] for run in participant.runs}
            settings = config.eeg, config.epochs, config.overlap.envelope
            jobs.append(
                OverlapJob(
                    participant, stories, wanted, *settings, folder / "cleaning.safetensors", stored
                )
            )
        self._run_jobs("Correcting for overlap", run_overlap_job, jobs)
        return [job.stored for job in jobs]

    def _corrected_wave(
        self,
        effect: Effect,
        stored: list[Stored],
        channels: np.ndarray,
        present: np.ndarray,
        sides: np.ndarray | None,
    ) -> Wave:
        waves = []
        for index in np.flatnonzero(present):
            own = np.array(self._group.members[index].channels)[channels]
            first, *second = (
                stored[index][f"{effect.word_class}/{effect.term.name}/{condition}"][:, own].mean(
                    axis=1
                )
                for condition in self._conditions(effect)
            )
            waves.append(first - second[0] if second else first)
        return mean_wave(stored[0]["times"], np.array(waves), sides)


def _rank(row: dict) -> tuple[float, float, float]:
    return row["p_corrected"], row["p_subjects"], -abs(row["mass"])
