"""The base of every group of settings."""

from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict


def _as_list(given: object) -> object:
    if isinstance(given, str):
        return [item.strip() for item in given.split(",") if item.strip()]
    return given if isinstance(given, list | tuple) else [given]


Item = TypeVar("Item")
OneOrMore = Annotated[list[Item], BeforeValidator(_as_list)]
"""A list, which may also be given as one item, or as text with commas between the items."""


class Settings(BaseModel):
    """Frozen, and with no room for an unknown key."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )
