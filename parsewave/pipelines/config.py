"""The config: its keys, and how a file and `--set` options become one."""

import copy
import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self, get_args

from pydantic import ValidationError, field_validator, model_validator

from parsewave.eeg.settings import EegSettings, EpochSettings
from parsewave.eeg.simulation_settings import SimulationSettings
from parsewave.errors import InputError, spelling_hint
from parsewave.io.files import read_text
from parsewave.io.run_description import RunSettings
from parsewave.io.stream_settings import StreamSettings
from parsewave.io.studies.study import StudySettings
from parsewave.models.parsec.settings import ParsecSettings
from parsewave.models.parser_settings import ParserSettings
from parsewave.models.training_settings import TrainingSettings
from parsewave.nodes import live_settings as graph
from parsewave.resources import shipped
from parsewave.settings import OneOrMore, Settings
from parsewave.stats.design import RegressionSettings
from parsewave.stats.group_settings import ClusterSettings, OverlapSettings, RoiSettings

NODE_NAMES = (
    *("replay", "intake", "clock", "words", "parser", "calibration", "regression"),
    *("dashboard", "mqtt", "outlet"),
)
MOVABLE_NODES = ("parser", "regression")
_BATCH_SECTIONS = ("stories", "study", "cluster", "overlap", "simulation", "training")
_PATH_KEYS = ("words", "text", "audio", "recording", "keys", "ca_file", "cert_file", "key_file")
_SECTIONS_WITHOUT_PATHS = ("regions", "streams", "nodes")
_MAYBE_PATH_KEYS = ("models", "montage")


class Config(Settings):
    language: str = "en"
    processes: list[OneOrMore[str]] = []
    run: RunSettings = RunSettings()
    parser: ParserSettings = ParserSettings()
    eeg: EegSettings = EegSettings()
    epochs: EpochSettings = EpochSettings()
    regression: RegressionSettings = RegressionSettings()
    streams: StreamSettings = StreamSettings()
    replay: graph.ReplaySettings = graph.ReplaySettings()
    live: graph.LiveSettings = graph.LiveSettings()
    calibration: graph.CalibrationSettings = graph.CalibrationSettings()
    monitor: graph.MonitorSettings = graph.MonitorSettings()
    dashboard: graph.DashboardSettings = graph.DashboardSettings()
    outlet: graph.OutletSettings = graph.OutletSettings()
    mqtt: graph.MqttSettings = graph.MqttSettings()
    remote: graph.RemoteSettings = graph.RemoteSettings()
    nodes: dict[str, graph.OwnNodeSettings] = {}
    stories: dict[str, RunSettings] = {}
    study: StudySettings = StudySettings()
    cluster: ClusterSettings = ClusterSettings()
    roi: RoiSettings = RoiSettings()
    overlap: OverlapSettings = OverlapSettings()
    simulation: SimulationSettings = SimulationSettings()
    training: TrainingSettings = TrainingSettings()
    parsec: ParsecSettings = ParsecSettings()

    @field_validator("processes")
    @classmethod
    def _nodes_can_share(cls, groups: list[list[str]]) -> list[list[str]]:
        names = [name for group in groups for name in group]
        for name in names:
            if name not in NODE_NAMES or names.count(name) > 1:
                raise ValueError(f"'{name}' must be one of {', '.join(NODE_NAMES)}, named once")
        if any({"parser", "intake"} <= set(group) for group in groups):
            raise ValueError("the parser may not share a process with intake")
        return groups

    @model_validator(mode="after")
    def _nodes_are_known(self) -> Self:
        for name in self.nodes:
            if name in NODE_NAMES or not name.isidentifier():
                raise ValueError(f"nodes.{name} needs a name of its own, in letters, digits and _")
        if fixed := set(self.remote.nodes) - {*MOVABLE_NODES, *self.nodes}:
            raise ValueError(
                f"remote.nodes can move parser, regression or your own, not {min(fixed)}"
            )
        return self


SESSION_SECTIONS = [name for name in Config.model_fields if not name.startswith(_BATCH_SECTIONS)]


def load_config(
    source: str | Path | None = None,
    assignments: Iterable[str] = (),
    options: Mapping[str, object] | None = None,
    defaults: Mapping[str, Any] | None = None,
) -> Config:
    """Each over the last: a command's defaults, the file, `key=value`, options other than None."""
    content = copy.deepcopy(dict(defaults or {}))
    for name, value in (_read_file(source) if source else {}).items():
        both_sections = isinstance(value, dict) and isinstance(content.get(name), dict)
        content[name] = content[name] | value if both_sections else value
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes key=value, not '{assignment}'.")
        _assign(content, key.strip(), _value_of(text.strip()))
    for key, value in (options or {}).items():
        if value is not None:
            _assign(content, key, value)
    try:
        return Config(**content)
    except ValidationError as error:
        raise InputError(_explain(error)) from None


def setting_names(settings: type[Settings] = Config, prefix: str = "") -> Iterator[str]:
    """Every key, dotted."""
    for name, field in settings.model_fields.items():
        kinds = (field.annotation, *get_args(field.annotation))
        groups = [k for k in kinds if isinstance(k, type) and issubclass(k, Settings)]
        yield from setting_names(groups[0], f"{prefix}{name}.") if groups else [prefix + name]


def _read_file(source: str | Path) -> dict[str, Any]:
    bundled = {path.stem: path for path in shipped("configs").glob("*.toml")}
    path = Path(source) if Path(source).is_file() else bundled.get(str(source))
    if path is None:
        raise InputError(
            f"The config '{source}' is neither a file nor one of {', '.join(sorted(bundled))}."
            + spelling_hint(str(source), bundled)
        )
    text = read_text(path)
    try:
        return dict(_with_paths_from(path.parent, tomllib.loads(text)))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def _with_paths_from(folder: Path, value: Any, key: str = "") -> Any:
    """Paths in a config file are relative to that file."""
    if isinstance(value, dict) and key not in _SECTIONS_WITHOUT_PATHS:
        return {name: _with_paths_from(folder, item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_paths_from(folder, item, key) for item in value]
    if isinstance(value, str) and value and key in (*_PATH_KEYS, *_MAYBE_PATH_KEYS):
        path = folder / os.path.expanduser(value)
        return str(path) if key in _PATH_KEYS or os.path.exists(path) else value
    return value


def _value_of(text: str) -> object:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text.removeprefix("[").removesuffix("]")  # a shell has taken the quotes off


def _assign(content: dict[str, Any], key: str, value: object) -> None:
    *sections, name = key.split(".")
    for section in sections:
        content = content.setdefault(section, {})
        if not isinstance(content, dict):
            raise InputError(f"Cannot set {key}: {section} is a value, not a section.")
    content[name] = value


def _explain(error: ValidationError) -> str:
    known = list(setting_names())
    problems: dict[str, list[str]] = {}
    for problem in error.errors():
        parts, given = [part for part in problem["loc"] if isinstance(part, str)], problem["input"]
        if problem["type"] == "extra_forbidden":
            key = ".".join(parts + (list(given)[:1] if isinstance(given, dict) else []))
            elsewhere = [name for name in known if name.endswith("." + key.rpartition(".")[2])]
            hint = f" Did you mean '{elsewhere[0]}'?" if elsewhere else spelling_hint(key, known)
            return f"Unknown setting '{key}'.{hint}"
        key = next((name for name in known if f"{'.'.join(parts)}.".startswith(name + ".")), "")
        subject = f"{key} = {given!r}" if key and not isinstance(given, dict) else ".".join(parts)
        reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
        problems.setdefault(subject, []).append(reason[:1].lower() + reason[1:])
    return " ".join(
        f"Bad setting{f' {what}' * bool(what)}: {', or '.join(why)}."
        for what, why in problems.items()
    )
