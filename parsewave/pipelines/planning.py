"""Checks every input of a session, and settles what its nodes will do, before anything starts."""

import secrets
from dataclasses import replace
from pathlib import Path

from parsewave.eeg.channels import region_weights
from parsewave.io.montage import layout_of
from parsewave.io.placement import place_segments
from parsewave.io.recording import open_recording
from parsewave.io.run import read_segments
from parsewave.io.run_description import Segment
from parsewave.models.metrics import check_sentence_lengths, load_models
from parsewave.nodes.cleaning import find_cleaning, prepare
from parsewave.nodes.messages import Plan
from parsewave.pipelines.config import SESSION_SECTIONS, Config
from parsewave.speech.words import describe_words, require_classes
from parsewave.stats.design import design_terms


def plan_replay(path: Path, config: Config, simulated: bool = False) -> Plan:
    recording = open_recording(path)
    layout = layout_of(recording.raw.info, config.eeg)
    models = load_models(config.parser, config.language)
    placed = place_segments(read_segments(config.run, config.language), config.run, recording)
    segments = [place.segment for place in placed]
    columns = [model.columns(config.parser.k) for model in models]
    terms = design_terms(config.regression, columns, _checked_columns(segments, config))
    cleaning = find_cleaning(recording, layout, config.eeg)
    fitted = replace(layout.subset(cleaning.fitted), bads=[])
    return Plan(
        config=config.model_dump(mode="json", include=set(SESSION_SECTIONS)),
        recording=str(path.resolve()),
        duration=recording.duration,
        stream_name=f"parsewave-replay-{secrets.token_hex(6)}",
        stream=layout.subset(range(len(recording.raw.ch_names))),
        fitted=fitted,
        preparation=prepare(recording, cleaning, config.eeg),
        cleaning=cleaning,
        regions=region_weights(fitted, config.regression.regions),
        segments=segments,
        terms=terms,
        model_hashes={model.name: model.fingerprint for model in models},
        metric_columns=columns,
        simulated=simulated,
    )


def _checked_columns(segments: list[Segment], config: Config) -> list[str]:
    """The predictors that the words will have, besides the metrics."""
    script = [word for segment in segments for word in segment.words]
    if config.parser.models:
        check_sentence_lengths(script, config.language)
    words = describe_words(script, config.language)
    require_classes(words, config.language)
    has_audio = any(segment.audio for segment in segments)
    return list(dict.fromkeys([*words[0].values, *["sound_power"] * has_audio]))
