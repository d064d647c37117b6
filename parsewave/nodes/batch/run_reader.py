"""One recorded run, read through the same processors as a live session."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from parsewave.eeg.epochs import Epoch, Epocher
from parsewave.eeg.preparation import Cleaning
from parsewave.eeg.settings import EegSettings, EpochSettings
from parsewave.io.montage import layout_of
from parsewave.io.placement import place_segments
from parsewave.io.recording import CLOCK_START
from parsewave.io.recording_files import open_recording
from parsewave.io.run_description import Segment
from parsewave.io.studies.study import Run, Story
from parsewave.nodes.cleaning import find_cleaning, prepare

_BLOCK_SECONDS = 60


class RunReader:
    def __init__(
        self, run: Run, story: Story, settings: EegSettings, cleaning: Cleaning | None = None
    ) -> None:
        self.recording = open_recording(run.recording, run.streams)
        self._settings = settings.model_copy(update={"bads": settings.bads + run.bads})
        self.layout = layout_of(self.recording.raw.info, self._settings)
        self.onsets = np.array(
            run.onsets if run.onsets is not None else self._by_markers(run, story)
        )
        """(story's words,) seconds from the first sample; NaN if unknown."""
        self.cleaning = (
            cleaning
            or run.cleaning
            or find_cleaning(self.recording, self.layout, self._settings, run.ica)
        )

    def keep_channels(self, ch_names: list[str]) -> None:
        fitted = [self.layout.ch_names.index(name) for name in ch_names]
        self.cleaning = replace(self.cleaning, fitted=fitted)

    @property
    def fitted_names(self) -> list[str]:
        return [self.layout.ch_names[index] for index in self.cleaning.fitted]

    def epochs(self, onsets: Iterable[float], window: EpochSettings) -> Iterator[Epoch]:
        """For onsets in ascending order."""
        epocher = Epocher(
            prepare(self.recording, self.cleaning, self._settings), self._settings, window
        )
        blocks = self.recording.blocks(_BLOCK_SECONDS)
        for onset in onsets:
            while (epoch := epocher.take(CLOCK_START + onset)) is None:
                if block := next(blocks, None):
                    epocher.push(*block)
                else:
                    epocher.close()
            yield epoch

    def _by_markers(self, run: Run, story: Story) -> list[float]:
        segments = [
            Segment(name, list(words), None)
            for name, words in groupby(story.words, lambda w: w.segment)
        ]
        described = story.run.model_copy(update={"start": run.start}) if run.start else story.run
        placed = place_segments(segments, described, self.recording)
        starts = {place.segment.name: place.start - CLOCK_START for place in placed}
        return [starts.get(word.segment, math.nan) + word.onset for word in story.words]
