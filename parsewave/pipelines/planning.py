"""Checks every input of a session, and settles what its nodes will do, before anything starts."""

import secrets
from pathlib import Path

import numpy as np

from parsewave.eeg.channels import Layout, choose_channels, reference_matrix, region_weights
from parsewave.eeg.filtering import design_filter
from parsewave.eeg.preparation import Preparation
from parsewave.eeg.settings import EegSettings
from parsewave.errors import InputError
from parsewave.io.montage import layout_of
from parsewave.io.recording import Recording, open_recording
from parsewave.models.metrics import check_sentence_lengths, load_models
from parsewave.nodes.messages import Plan, Segment
from parsewave.pipelines.config import Config
from parsewave.pipelines.run import place_segments, read_segments
from parsewave.speech.words import describe_words
from parsewave.stats.design import design_terms


def plan_replay(path: Path, config: Config, simulated: bool = False) -> Plan:
    recording = open_recording(path)
    layout = layout_of(recording.raw.info, config.eeg)
    fitted, preparation, cleaning = prepare(recording, layout, config.eeg)
    regions = region_weights(fitted, config.regression.regions)
    models = load_models(config.parser, config.language)
    placed = place_segments(read_segments(config.run, config.language), config.run, recording)
    segments = [place.segment for place in placed]
    columns = [model.columns(config.parser.k) for model in models]
    return Plan(
        config=config.model_dump(mode="json", exclude={"training"}),
        recording=str(path.resolve()),
        duration=recording.duration,
        stream_name=f"parsewave-replay-{secrets.token_hex(6)}",
        stream=layout.subset(range(len(recording.raw.ch_names))),
        fitted=fitted,
        preparation=preparation,
        cleaning=cleaning,
        cleaning_channels=layout.ch_names,
        regions=regions,
        segments=segments,
        terms=design_terms(config.regression, columns, _checked_columns(segments, config)),
        model_hashes={model.name: model.fingerprint for model in models},
        simulated=simulated,
    )


def prepare(
    recording: Recording, layout: Layout, settings: EegSettings
) -> tuple[Layout, Preparation, dict[str, np.ndarray]]:
    """The fitted channels, how they are made from the recorded ones, and the matrices for that."""
    picks, reference = choose_channels(layout, settings)
    n_channels = len(layout.ch_names)
    cleaning = {
        "reference": reference_matrix(n_channels, reference),
        "interpolation": np.eye(n_channels),
        "ica": np.eye(n_channels),
    }
    # An implicit reference is all zeros, so its column is left out.
    spatial = cleaning["reference"][picks, : len(recording.raw.ch_names)]
    inputs = np.flatnonzero(spatial.any(axis=0))
    if not len(inputs):
        raise InputError("The fitted channels are all zero against this reference.")
    taps = design_filter(layout.sfreq, settings.l_freq, settings.h_freq)
    preparation = Preparation(
        layout.sfreq, inputs, spatial[:, inputs], taps, recording.bad_spans(), recording.edges()
    )
    return layout.subset(picks), preparation, cleaning


def _checked_columns(segments: list[Segment], config: Config) -> list[str]:
    """The predictors that the words will have, besides the metrics."""
    script = [word for segment in segments for word in segment.words]
    if config.parser.models:
        check_sentence_lengths(script, config.language)
    words = describe_words(script, config.language)
    if unclassed := [word.text for word in words if not word.word_class]:
        raise InputError(
            f"'{unclassed[0]}' has no word class, and there is no list of function words for "
            f"language '{config.language}'. Give the table a word_class column."
        )
    has_audio = any(segment.audio for segment in segments)
    return list(dict.fromkeys([*words[0].values, *["sound_power"] * has_audio]))
