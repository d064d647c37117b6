"""What the steps after the participants' fits all work with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from parsewave.io.studies.study import Study
from parsewave.nodes.batch.cache import Stored, key_of
from parsewave.nodes.batch.group import Group
from parsewave.pipelines.config import Config
from parsewave.pipelines.study_design import StudyDesign

RunJobs = Callable[[str, Callable[[Any], Any], Sequence[Any]], object]
"""Takes a stage's name, its work and its jobs, and does those that are not stored yet."""


@dataclass(frozen=True)
class GroupStage:
    study: Study
    design: StudyDesign
    group: Group
    config: Config
    cache: Path
    run_jobs: RunJobs

    @property
    def times(self) -> np.ndarray:
        return self.config.epochs.times(self.group.layout.sfreq)

    @property
    def n_shifts(self) -> int:
        stories = (story for own in self.group.predictors.values() for story in own.values())
        return min(self.config.cluster.n_permutations, max(len(story.rows) for story in stories))

    def stored(self, kind: str, name: object, *inputs: object) -> Stored:
        """One file per name, so that a changed setting replaces its old result."""
        members = [member.stored.key for member in self.group.members]
        path = self.cache / f"{kind}-{key_of(name)[:16]}.safetensors"
        return Stored(path, key_of(members, name, *inputs))

    def predictors(self) -> dict[str, np.ndarray]:
        """Every target and then every control, over the tested words of all stories."""
        terms = self.design.terms
        controls = (name for term in terms for name in term.controls)
        names = list(dict.fromkeys([*(term.target for term in terms), *controls]))
        stories = (story for own in self.group.predictors.values() for story in own.values())
        values = np.concatenate([story.matrix(names) for story in stories])
        return dict(zip(names, values.T, strict=True))
