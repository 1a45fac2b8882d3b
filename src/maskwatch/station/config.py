"""Reading settings from a TOML file and the command line. Errors name the key, never the value."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from maskwatch.errors import SettingsError, cause
from maskwatch.station.settings import CONFIG_VERSION, Settings

MAX_BYTES = 1 << 20

# tomllib's time and memory grow with the square of a key's parts. Ours have two at most.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")

_IN_TOML_TERMS = {
    "missing": "is required",
    "tuple_type": "must be a list in [square brackets], or tables headed [[like this]]",
    "model_type": "must be one table, headed [like this]",
    "path_type": "must be a path in quotes",
    "string_pattern_mismatch": "holds characters that are not allowed here",
}


def read_settings(path: Path) -> Settings:
    """Paths in the file are relative to its own folder."""
    table = _read_table(path)
    version = table.get("version")
    if isinstance(version, int) and version > CONFIG_VERSION:
        raise SettingsError(f"{path}: version: this file needs a newer maskwatch")
    folder = path.absolute().parent
    settings = _validated(table, folder, f"{path}: ")
    model = settings.detector.model
    # A bundled name has neither a suffix nor a folder; anything else is a path.
    if any(mark in model for mark in "./\\"):
        return overridden(settings, {"detector": {"model": str(folder / model)}})
    return settings


def overridden(settings: Settings, options: Mapping[str, Any]) -> Settings:
    """Settings with the command line's options laid over them. None leaves a value alone."""
    return _validated(_merged(settings.model_dump(), options), Path(), "")


def _read_table(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ValueError("larger than 1 MB, which no configuration is")
        text = data.decode("utf-8-sig")
        if deep := _DEEP_KEY.search(text):
            line = text.count("\n", 0, deep.start()) + 1
            raise ValueError(f"line {line} has over 32 words joined by dots, which no key has")
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise SettingsError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path}: {_syntax_problem(cause(error), text)}") from None
    except (OSError, ValueError, RecursionError) as error:
        raise SettingsError(f"{path}: {cause(error)}") from None


def _syntax_problem(message: str, text: str) -> str:
    place = re.search(r"at line (\d+)", message)
    line = text.split("\n")[int(place[1]) - 1 if place else -1]
    key = re.match(r"\s*([\w.]+)\s*=", line)
    hint = "; put a Windows path in 'single quotes'" if "\\" in line else ""
    return f"{key[1]}: {message}{hint}" if key else f"{message}{hint}"


def _merged(table: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(table)
    for key, value in changes.items():
        if isinstance(value, Mapping):
            merged[key] = _merged(table.get(key) or {}, value)
        elif value is not None:
            merged[key] = value
    return merged


def _validated(table: Mapping[str, Any], folder: Path, prefix: str) -> Settings:
    try:
        return Settings.model_validate(table, context={"folder": folder})
    except ValidationError as error:
        # A misspelt key also shows as a missing one; the misspelling is the news.
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise SettingsError(prefix + _described(first)) from None


def _described(problem: Mapping[str, Any]) -> str:
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    key = "".join(parts).removeprefix(".")
    if problem["type"] == "extra_forbidden":
        similar = difflib.get_close_matches(str(problem["loc"][-1]), _keys_at(problem["loc"]), 1)
        reason = f"unknown key; did you mean {similar[0]}?" if similar else "unknown key"
    else:
        message = problem["msg"].removeprefix("Value error, ").replace("Input should", "must")
        reason = _IN_TOML_TERMS.get(problem["type"], message.replace("Tuple should", "must"))
    return " ".join((f"{key}: {reason}" if key else reason).split())


def _keys_at(location: tuple[str | int, ...]) -> list[str]:
    """The keys of the table that holds this one."""
    schema = Settings.model_json_schema()
    if len(location) == 1:
        return list(schema["properties"])
    mention = str(schema["properties"][location[0]])
    tables = (table for name, table in schema["$defs"].items() if f"/{name}'" in mention)
    return list(next(tables)["properties"])
