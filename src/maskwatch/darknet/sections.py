"""The syntax of a cfg file: `[section]` headers and `key=value` lines, with their line numbers."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NoReturn, TypeVar

from maskwatch.errors import ModelError

Number = TypeVar("Number", int, float)
Options = tuple[tuple[str, str], ...]

LARGEST_NUMBER = 65_536
"""No count, size or anchor of a real network comes near this."""


@dataclass
class Section:
    """Reading an option uses it up, so that what nobody read can be refused."""

    name: str
    line: int
    source: str
    options: dict[str, list[tuple[str, int]]] = field(default_factory=dict)
    """Each key's values, with their lines."""

    def refuse(self, problem: str, line: int | None = None) -> NoReturn:
        problem = re.sub(r"(\S{60})\S+", r"\1...", problem)  # it may quote a line of any length
        raise ModelError(f"{self.source}, line {line or self.line}: {problem}")

    def _take(self, key: str) -> tuple[str, int]:
        if key not in self.options:
            self.refuse(f"[{self.name}] needs {key}=")
        (value, line), *repeats = self.options.pop(key)
        for other, other_line in repeats:
            if other != value:  # Darknet would take the first, and OpenCV the last
                self.refuse(f"{key} was already set to {value} on line {line}", other_line)
        return value, line

    def choice(self, key: str, default: str, allowed: Collection[str]) -> str:
        value, line = self._take(key) if key in self.options else (default, self.line)
        if value not in allowed:
            self.refuse(f"{key}={value} is not supported; use {', '.join(allowed)}", line)
        return value

    def numbers(
        self, key: str, kind: Callable[[str], Number], least: float, *, single: bool = False
    ) -> tuple[Number, ...]:
        value, line = self._take(key)
        try:
            numbers = tuple(map(kind, [value] if single else value.removesuffix(",").split(",")))
        except ValueError:
            numbers = ()
        if not numbers or not all(least <= number <= LARGEST_NUMBER for number in numbers):
            noun = "whole number" if kind is int else "number"
            wanted = f"a {noun}" if single else f"{noun}s"
            self.refuse(f"{key}={value} must be {wanted} from {least} to {LARGEST_NUMBER}", line)
        return numbers

    def integer(self, key: str, default: int | None = None, least: int = 1) -> int:
        if key not in self.options and default is not None:
            return default
        return self.numbers(key, int, least, single=True)[0]

    def real(self, key: str, default: float) -> float:
        return self.numbers(key, float, 0, single=True)[0] if key in self.options else default

    def flag(self, key: str) -> bool:
        return bool(self.integer(key, 0, least=0))

    def require_neutral(self, neutral: Mapping[str, float]) -> None:
        """Refuse options that we do not implement, unless they are set so as to do nothing."""
        for key in [key for key in self.options if key in neutral]:
            value, line = self._take(key)
            if value not in (f"{neutral[key]:g}", f"{neutral[key]:.1f}"):
                self.refuse(f"{key}={value} in [{self.name}] is not supported", line)

    def rest(self, harmless: Collection[str] | None = None) -> Options:
        """The unread options, which must be among `harmless` if that is given."""
        for key, ((value, line), *_) in self.options.items():
            if harmless is not None and key not in harmless:
                self.refuse(f"{key}={value} in [{self.name}] is not supported", line)
        return tuple((key, values[0][0]) for key, values in self.options.items())


def split_sections(text: str, source: str) -> list[Section]:
    sections: list[Section] = []
    for number, raw in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = "".join(re.split("[#;]", raw, maxsplit=1)[0].split())  # Darknet drops all blanks
        key, equals, value = line.partition("=")
        if line.startswith("[") and line.endswith("]"):
            sections.append(Section(line[1:-1], number, source))
        elif key and equals and sections:
            sections[-1].options.setdefault(key, []).append((value, number))
        elif line:
            wanted = "key=value or [section]" if sections else "[net]"
            raise ModelError(f"{source}, line {number}: expected {wanted}, not {raw[:40]!r}")
    return sections
