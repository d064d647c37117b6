"""The batch graph: from a study's recordings to fits, group tests and a report."""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from parsewave import __version__
from parsewave.errors import InputError
from parsewave.io.files import require_new
from parsewave.io.session import RESULT_FILES
from parsewave.io.studies.study import Participant, Study
from parsewave.io.tables import write_rows
from parsewave.models.metrics import load_models
from parsewave.nodes.batch.cache import Stored, file_stamps, key_of
from parsewave.nodes.batch.group import gather
from parsewave.nodes.batch.listener import ListenerJob, fit_listener
from parsewave.nodes.batch.workers import Workers
from parsewave.pipelines.config import Config
from parsewave.pipelines.group_findings import findings_of
from parsewave.pipelines.group_stage import GroupStage
from parsewave.pipelines.group_tests import CLUSTER_COLUMNS, ROI_COLUMNS, run_group_tests
from parsewave.pipelines.study import measured, read_study, study_config
from parsewave.pipelines.study_design import StudyDesign, design_study
from parsewave.report.group import StudySummary, write_group_report

if TYPE_CHECKING:
    import pandas as pd

OnProgress = Callable[[str, int, int], None]
"""Takes a stage's name, how many of its jobs are done, and how many there are."""
_MARK, _CACHE = "analysis.json", "cache.safetensors"
_GROUP_FILES = ("clusters.csv", "roi.csv", "report.html")


@dataclass(frozen=True)
class Analysis:
    out: Path
    clusters: "pd.DataFrame"
    roi: "pd.DataFrame"
    participants: list[str]
    """Those in the group result."""
    missing: dict[str, str]
    """Those who could not be analysed, with the reason."""


def analyze(
    study: str | os.PathLike[str],
    out: str | os.PathLike[str],
    config: str | os.PathLike[str] | None = None,
    settings: Mapping[str, object] | None = None,
    *,
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> Analysis:
    """Analyse a study into the folder `out`, doing only what an earlier run there has not.

    `config` is a file or a bundled name, and `settings` go over it, as in `{"eeg.ocular": "none"}`.
    A participant who cannot be analysed is named in the result's `missing`, and the rest go on.
    """
    loaded = study_config(Path(study), os.fspath(config) if config else None, (), settings)
    return run_analysis(Path(study), Path(out), loaded, n_jobs, scheduler)


def run_analysis(
    path: Path,
    out: Path,
    config: Config,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    on_progress: OnProgress = lambda stage, done, total: None,
) -> Analysis:
    import pandas as pd

    if not (out / _MARK).is_file():
        require_new(out)
    out = out.resolve()
    study, excluded = read_study(path.resolve(), config)
    missing = {p.name: p.problem for p in study.participants if p.problem}
    _require_someone(study, missing)
    models = load_models(config.parser, config.language)
    hashes = {model.name: model.fingerprint for model in models}
    design = design_study(study, config, [model.columns(config.parser.k) for model in models])

    with closing(Workers(n_jobs, scheduler)) as workers:

        def run_jobs(
            stage: str, work: Callable[[Any], Any], jobs: Sequence[Any]
        ) -> list[tuple[Any, Any]]:
            """Those jobs whose results are not stored yet, each with what it returned."""
            due, done = [job for job in jobs if not job.stored.is_current()], []
            for job, result in zip(due, workers.map(work, due), strict=True):
                done.append((job, result))
                on_progress(stage, len(done), len(due))
            return done

        out.mkdir(parents=True, exist_ok=True)
        record = {
            "version": __version__,
            "study": str(path.resolve()),
            "simulated": study.simulated,
        }
        record |= {"config": config.model_dump(mode="json"), "model_hashes": hashes}
        (out / _MARK).write_text(json.dumps(record, indent=2), "utf-8")
        _remove(out, _GROUP_FILES)  # so that a failed rerun cannot pass for a finished one
        for number, name in enumerate(study.stories):
            on_progress("Parsing stories", number, len(study.stories))
            study.stories[name] = measured(
                study.stories[name], config, hashes, out / ".cache", n_jobs
            )

        keys = {name: key_of(story) for name, story in study.stories.items()}
        jobs = [
            _listener_job(p, study, design, config, hashes, keys, out)
            for p in study.participants
            if not p.problem
        ]
        whole = {job.participant.name for job in jobs if _is_whole(job)}
        for name in {participant.name for participant in study.participants} - whole:
            _remove(out / name, [*RESULT_FILES, "words-epo.fif", _CACHE])
        missing |= {
            job.participant.name: why
            for job, why in run_jobs("Fitting participants", fit_listener, jobs)
            if why
        }
        _require_someone(study, missing)
        fitted = [
            (job.participant, job.stored) for job in jobs if job.participant.name not in missing
        ]
        group, notes, unlike = gather(fitted, study.stories, list(config.cluster.word_classes))
        missing |= unlike
        stage = GroupStage(study, design, group, config, out / ".cache", run_jobs)
        tests = run_group_tests(stage, [list(note["regions"]) for note in notes.values()])
        findings = findings_of(stage, tests.tested)

    write_rows(out / "clusters.csv", CLUSTER_COLUMNS, tests.clusters)
    write_rows(out / "roi.csv", ROI_COLUMNS, tests.regions)
    summary = StudySummary(
        config=config.model_dump(mode="json"),
        simulated=study.simulated,
        layout=group.layout,
        notes=notes,
        missing=missing,
        excluded=excluded,
        terms=design.terms,
        effects=tests.effects,
        regions=tests.regions,
        findings=findings,
        predictors=stage.predictors(),
        n_draws=tests.n_draws,
    )
    write_group_report(summary, out / "report.html")
    record |= {"participants": list(notes), "missing": missing, "excluded": excluded}
    (out / _MARK).write_text(json.dumps(record, indent=2), "utf-8")
    clusters, roi = (
        pd.DataFrame(tests.clusters, columns=CLUSTER_COLUMNS),
        pd.DataFrame(tests.regions, columns=ROI_COLUMNS),
    )
    return Analysis(out, clusters, roi, list(notes), missing)


def _listener_job(
    participant: Participant,
    study: Study,
    design: StudyDesign,
    config: Config,
    hashes: dict[str, str],
    story_keys: dict[str, str],
    out: Path,
) -> ListenerJob:
    stories = {run.story: study.stories[run.story] for run in participant.runs}
    files = {file for run in participant.runs for file in _files_of(run.recording)}
    cluster = config.cluster
    heard = [story_keys[name] for name in stories]
    settings = [config.eeg, config.epochs, config.regression.regions, config.roi.regions]
    choices = [config.study.save_epochs, cluster.word_classes, design.terms, design.conditions]
    seed = cluster.seed if cluster.against == "shuffled" else None
    key = key_of(participant, file_stamps(files), heard, settings, choices, seed)
    sections = {"language", "parser", "eeg", "epochs", "regression", "study", "cluster", "roi"}
    return ListenerJob(
        participant=participant,
        stories=stories,
        terms=design.terms,
        conditions=design.conditions,
        config=config.model_dump(mode="json", include=sections | {"streams"}),
        model_hashes=hashes,
        metric_columns=design.metric_columns,
        simulated=study.simulated,
        folder=out / participant.name,
        stored=Stored(out / participant.name / _CACHE, key),
    )


def _is_whole(job: ListenerJob) -> bool:
    return job.stored.is_current() and all((job.folder / name).is_file() for name in RESULT_FILES)


def _files_of(recording: Path) -> Iterable[Path]:
    """A recording's header, signal, markers and sidecars."""
    stem = recording.stem.removesuffix("eeg")
    siblings = recording.parent.iterdir() if recording.parent.is_dir() else ()
    return [p for p in siblings if p.name.startswith(stem) or p.name.endswith("_electrodes.tsv")]


def _require_someone(study: Study, missing: dict[str, str]) -> None:
    if len(missing) == len(study.participants):
        name, reason = next(iter(missing.items()))
        raise InputError(f"No participant can be analysed. The first, {name}: {reason}")


def _remove(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        (folder / name).unlink(missing_ok=True)
