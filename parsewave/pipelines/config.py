"""The config: its keys, and how a file and `--set` options become one."""

import copy
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError, field_validator

from parsewave.eeg.settings import EegSettings, EpochSettings
from parsewave.eeg.simulation_settings import SimulationSettings
from parsewave.errors import InputError, spelling_hint
from parsewave.io.files import read_text
from parsewave.io.run_description import RunSettings
from parsewave.io.studies.study import StudySettings
from parsewave.models.parser_settings import ParserSettings
from parsewave.models.training_settings import TrainingSettings
from parsewave.nodes.replay_settings import ReplaySettings
from parsewave.resources import shipped
from parsewave.settings import OneOrMore, Settings
from parsewave.stats.design import RegressionSettings
from parsewave.stats.group_settings import ClusterSettings, OverlapSettings, RoiSettings

NODE_NAMES = ("replay", "intake", "words", "parser", "regression")
SESSION_SECTIONS = (
    "language",
    "processes",
    "run",
    "parser",
    "eeg",
    "epochs",
    "regression",
    "replay",
)
_PATH_KEYS = ("words", "text", "audio")
_MAYBE_PATH_KEYS = ("models", "montage")


class Config(Settings):
    language: str = "en"
    processes: list[OneOrMore[str]] = []
    run: RunSettings = RunSettings()
    parser: ParserSettings = ParserSettings()
    eeg: EegSettings = EegSettings()
    epochs: EpochSettings = EpochSettings()
    regression: RegressionSettings = RegressionSettings()
    replay: ReplaySettings = ReplaySettings()
    stories: dict[str, RunSettings] = {}
    study: StudySettings = StudySettings()
    cluster: ClusterSettings = ClusterSettings()
    roi: RoiSettings = RoiSettings()
    overlap: OverlapSettings = OverlapSettings()
    simulation: SimulationSettings = SimulationSettings()
    training: TrainingSettings = TrainingSettings()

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
    try:
        return dict(_with_paths_from(path.parent, tomllib.loads(read_text(path))))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def _with_paths_from(folder: Path, value: Any, key: str = "") -> Any:
    """Paths in a config file are relative to that file."""
    if isinstance(value, dict) and key != "regions":
        return {name: _with_paths_from(folder, item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_paths_from(folder, item, key) for item in value]
    if isinstance(value, str) and value and key in (*_PATH_KEYS, *_MAYBE_PATH_KEYS):
        path = folder / Path(value).expanduser()
        return str(path) if key in _PATH_KEYS or path.exists() else value
    return value


def _value_of(text: str) -> object:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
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
    return " ".join(f"Bad setting {what}: {', or '.join(why)}." for what, why in problems.items())
