"""The files that describe a YOLO set: class names, `data.yaml`, Darknet's `obj.data`, and lists."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from maskwatch.datasets import yolo
from maskwatch.datasets.classes import plain_name
from maskwatch.datasets.dataset import Defect
from maskwatch.datasets.entries import Labels, numbered_lines, reading
from maskwatch.datasets.folders import Folder, is_part_of_a_set, split_named
from maskwatch.errors import DataError

SUFFIXES = (".yaml", ".yml", ".data")
MAX_BYTES = 256 << 10
"""Room for ten thousand class names."""
_DEEPEST_ENDING = 32

_NAMES_FILE = re.compile(r"_?(classes|names|labels)\.txt|.*\.(names|labels)", re.I)


@dataclass(frozen=True)
class Project:
    file: Path
    names: list[str] = field(default_factory=list)
    sources: Sequence[tuple[str, str]] = ()
    """Each split's name and a folder or list of its images, as the file spells it."""
    base: str = ""


def parse(file: Path) -> Project:
    with reading(file, yaml.YAMLError):
        if file.stat().st_size > MAX_BYTES:
            raise ValueError(f"larger than {MAX_BYTES >> 10} KB, the limit for a set's settings")
        if file.suffix.lower() == ".data":
            pairs = (line.partition(" #")[0].partition("=") for _, line in numbered_lines(file))
            settings = {key.strip().lower(): value.strip(' \t"') for key, _, value in pairs}
        else:  # everything as text, or a class called `no` would be False
            document = yaml.load(file.read_bytes(), yaml.BaseLoader)
            if not isinstance(document, dict):
                raise ValueError("expected keys such as names, train and val")
            settings = {key.lower(): value for key, value in document.items()}
        names = _names(settings.get("names", []), file)
        count = settings.get("nc") or settings.get("classes")
        if names and isinstance(count, str) and int(count) != len(names):
            raise ValueError(f"says that there are {count} classes, but names {len(names)}")
        sources = [
            (split, source)
            for split in ("train", "val", "test")
            for key, value in settings.items()
            if key.isalpha() and split_named(key) == split
            for source in _texts(value, key)
            if source not in ("", "null", "~")
        ]
        return Project(
            file,
            names,
            list(dict.fromkeys(sources)),
            "".join(_texts(settings.get("path", ""), "path")),
        )


def _texts(value: object, key: str) -> list[str]:
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) for text in values):
        raise ValueError(f"{key} must be text or a list of it")
    texts = list(map(str, values))
    if sum(map(len, texts)) > MAX_BYTES:
        raise ValueError(f"{key} repeats its aliases to over {MAX_BYTES >> 10} KB")
    return texts


def _names(value: object, file: Path) -> list[str]:
    if isinstance(value, str):
        found = _relocate(value, file.parent)
        return read_names(found) if found and found.is_file() else []
    if isinstance(value, dict):
        if set(value) != set(map(str, range(len(value)))):
            raise ValueError("names must be numbered from 0, with no gap")
        value = [value[str(index)] for index in range(len(value))]
    return [name.strip() for name in _texts(value, "names")]


def read_names(file: Path) -> list[str]:
    with reading(file):
        return [line for _, line in numbered_lines(file)]


def find_projects(files: Sequence[str | Path]) -> list[Project]:
    """Other programs' settings may lie in the same folder."""
    small = (path for path in map(Path, files) if path.stat().st_size <= MAX_BYTES)
    likely = [path for path in small if b"names" in path.read_bytes().lower()]
    return [project for project in map(parse, likely) if project.names]


def find_names(folder: Folder) -> list[str]:
    """From the names files in the folder or, for a part such as `images/val`, above it."""
    files = [Path(file) for file in folder.files(".names", ".labels", *SUFFIXES)]
    texts = (file for file in folder.files(".txt") if not folder.images_of(file))
    files += map(Path, texts)
    above = folder.root
    while True:
        found = {f: read_names(f) for f in files if _NAMES_FILE.fullmatch(f.name)}
        projects = find_projects([file for file in files if file.suffix.lower() in SUFFIXES])
        found = {f: names for f, names in found.items() if names}
        found |= {project.file: project.names for project in projects}
        if found or not is_part_of_a_set(above):
            break
        above = above.parent
        files = sorted(file for file in above.iterdir() if file.is_file())
    # A labelling tool adds names as it goes, so one list may continue another.
    longest = max(found, key=lambda file: len(found[file]), default=folder.root)
    for file, names in found.items():
        if any(plain_name(a) != plain_name(b) for a, b in zip(names, found[longest], strict=False)):
            raise DataError(f"{file}: names the classes differently from {longest}")
    return found.get(longest, [])


def choose_names(own: Sequence[str], given: Sequence[str] | None) -> Sequence[str]:
    """A set's own names win, since `given` may be meant for another set; mere numbers do not."""
    return given if given and all(name.isdecimal() for name in own) else own


def read(project: Project, given_names: Sequence[str] | None) -> Labels:
    home = project.file.parent
    base = _relocate(project.base, home) or home
    listed, defects, parts = [], [], set()
    for split, source in project.sources:
        if not (found := _relocate(source, base) or _relocate(source, home)):
            defects.append(Defect(str(project.file), "split not found, left out", source))
        elif found.is_dir():
            parts.add(found)
            listed += [(image, split) for image in Folder(found).images]
        else:
            with reading(found):
                lines = numbered_lines(found)
            for at, line in lines:
                if image := _relocate(line, found.parent) or _relocate(line, base):
                    parts.add(image.parent)
                    listed.append((str(image), split))
                else:
                    defects.append(Defect(str(found), "listed image not found", f"line {at}"))
    folder = Folder(home, sorted(parts) if project.sources else None)
    names = choose_names(project.names or find_names(folder), given_names)
    labels = yolo.read(folder, names, listed if project.sources else None)
    labels.defects[:0] = defects
    return labels


def _relocate(written: str, base: Path) -> Path | None:
    """A path as it stands or, since sets move between machines, its longest ending under `base`."""
    parts = written.replace("\\", "/").split("/")
    for start in (0, *range(1, len(parts))[-_DEEPEST_ENDING:]):
        path = os.path.normpath(os.path.join(base, "/".join(parts[start:])))  # noqa: PTH118
        if (start == 0 or parts[start]) and os.path.exists(path):  # noqa: PTH110
            return Path(path)
    return None
