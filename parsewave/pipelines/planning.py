"""Checks every input of a session, and settles what its nodes will do, before anything starts."""

import secrets
import socket
from pathlib import Path
from typing import Any

from parsewave.eeg.channels import find_channels
from parsewave.eeg.epochs import Epocher
from parsewave.eeg.preparation import Cleaning
from parsewave.errors import InputError
from parsewave.io.markers import Cue
from parsewave.io.montage import layout_of
from parsewave.io.placement import place_segments
from parsewave.io.recording import Recording
from parsewave.io.recording_files import open_recording
from parsewave.io.run import read_segments
from parsewave.io.run_description import Segment
from parsewave.io.xdf_words import read_stream_words
from parsewave.models.metrics import check_sentence_lengths, load_models
from parsewave.nodes.cleaning import find_cleaning, planned_cleaning
from parsewave.nodes.live_settings import opening_seconds
from parsewave.nodes.messages import Plan
from parsewave.nodes.regression import monitor_of
from parsewave.pipelines.config import SESSION_SECTIONS, Config
from parsewave.speech.words import Word, describe_words, require_classes
from parsewave.stats.design import design_terms


def plan_replay(path: Path, config: Config, simulated: bool = False) -> Plan:
    recording, streams = open_recording(path, config.streams), config.streams
    if streams.has_words:
        words = read_stream_words(path, streams, config.run, config.language)
        segments = [Segment("", words, Cue(0.0))]
    else:
        placed = place_segments(read_segments(config.run, config.language), config.run, recording)
        segments = [place.segment for place in placed]
    has_sound = any(segment.audio for segment in segments)
    return plan_session(
        config,
        recording,
        segments,
        has_sound,
        recording=str(path.resolve()),
        duration=recording.duration,
        simulated=simulated,
    )


def plan_session(
    config: Config, eeg: Recording, segments: list[Segment], has_sound: bool, **fields: Any
) -> Plan:
    """For a live session, `eeg` has the stream's channels and no samples to speak of."""
    is_live, settings = not fields["recording"], session_settings(config)
    layout, models = (
        layout_of(eeg.raw.info, config.eeg),
        load_models(config.parser, config.language),
    )
    columns = [model.columns(config.parser.k) for model in models]
    terms = design_terms(config.regression, columns, _word_columns(segments, has_sound, config))
    is_settled = not opening_seconds(settings, is_live)
    cleaning = _cleaning(eeg, config, is_settled)
    wanted = config.dashboard.enabled
    has_dashboard = is_live or config.replay.speed != "max" if wanted is None else wanted
    plan = Plan(
        config=settings,
        stream_name=f"parsewave-{'live' if is_live else 'replay'}-{secrets.token_hex(6)}",
        stream=layout.subset(range(len(eeg.raw.ch_names))),
        segments=segments,
        terms=terms,
        model_hashes={model.name: model.fingerprint for model in models},
        metric_columns=columns,
        is_settled=is_settled,
        dashboard_url=dashboard_url(config.dashboard.port) if has_dashboard else "",
        **planned_cleaning(eeg, layout, cleaning, config.eeg, config.regression.regions),
        **fields,
    )
    Epocher(plan.preparation, config.eeg, config.epochs)  # refuses a size past the limits
    monitor_of(plan)  # refuses a region that the cap or the epoch lacks
    return plan


def session_settings(config: Config) -> dict[str, Any]:
    return config.model_dump(mode="json", include=set(SESSION_SECTIONS))


def dashboard_url(port: int) -> str:
    """It is settled now, so that the page finds a restarted dashboard at the same address."""
    try:
        with socket.create_server(("127.0.0.1", port)) as probe:
            return f"http://127.0.0.1:{probe.getsockname()[1]}/{secrets.token_urlsafe(12)}/"
    except OSError:
        raise InputError(f"dashboard.port {port} is in use, or may not be used.") from None


def _cleaning(eeg: Recording, config: Config, is_settled: bool) -> Cleaning:
    settings, layout = config.eeg, layout_of(eeg.raw.info, config.eeg)
    if not is_settled:
        settings = settings.model_copy(update={"ocular": "none", "find_bads": False})
    elif path := config.calibration.recording:
        if settings.ocular != "ica" and not settings.find_bads:
            raise InputError("A calibration recording needs eeg.ocular = ica, or eeg.find_bads.")
        names = eeg.raw.ch_names
        eeg = open_recording(path, config.streams)
        own = eeg.raw.ch_names
        eeg.raw.reorder_channels([own[i] for i in find_channels(names, own, "The session's EEG")])
    return find_cleaning(eeg, layout, settings)


def _word_columns(segments: list[Segment], has_sound: bool, config: Config) -> list[str]:
    """The predictors that the words will have, besides the metrics."""
    script = [word for segment in segments for word in segment.words]
    if config.parser.models:
        check_sentence_lengths(script, config.language)
    words = describe_words(script or [Word("word", "word")], config.language)
    require_classes(words, config.language)
    return list(dict.fromkeys([*words[0].values, *["sound_power"] * has_sound]))
