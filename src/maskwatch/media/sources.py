"""From what a user names (files, folders, globs) to photos and videos."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from maskwatch.errors import MediaError, cause
from maskwatch.media.frames import Frame
from maskwatch.media.images import IMAGE_SUFFIXES, ImageFrame, is_image, open_image

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"}
    | {".ogv", ".ts", ".webm", ".wmv"}
)
MEDIA_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES


def find_sources(
    source: str | os.PathLike[str],
    suffixes: frozenset[str] = MEDIA_SUFFIXES,
    skip: Path | None = None,
) -> list[Path]:
    """The files that `source` names, in natural order. Folders are searched to any depth.

    A name that exists is never read as a pattern. The subfolder `skip` is left out.
    """
    path = Path(source).expanduser()
    if path.is_dir():
        files = list(_walk(path, suffixes, skip))
    elif path.exists():
        return [path]
    elif glob.escape(str(path)) != str(path):
        files = []
        for match in map(Path, glob.iglob(str(path), recursive=True)):  # noqa: PTH207
            if match.is_dir():
                files += _walk(match, suffixes, skip)
            elif match.suffix.lower() in suffixes:
                files.append(match)
    else:
        raise MediaError(f"{source}: no such file or folder")
    if not files:
        kinds = "photos" if suffixes <= IMAGE_SUFFIXES else "photos or videos"
        raise MediaError(f"{source}: no {kinds} found")
    return sorted(set(files), key=_natural_order)


def is_video(path: Path) -> bool:
    """An animated GIF is one. A file with no telling suffix is judged by its content."""
    suffix = path.suffix.lower()
    if suffix in MEDIA_SUFFIXES - {".gif"}:
        return suffix in VIDEO_SUFFIXES
    try:
        if is_image(path):
            return ImageFrame(path, str(path)).animated
    except OSError as error:
        raise MediaError(f"{path}: {cause(error)}") from error
    return suffix != ".gif"


def frames_of(sources: Iterable[str], every: int, threads: int) -> Iterator[Frame | MediaError]:
    """One frame in `every` of each file. An error takes its place in line, and the rest go on."""
    for source in sources:
        try:
            paths = find_sources(source)
        except MediaError as error:
            yield error
            continue
        for path in paths:
            try:
                yield from islice(_read_frames(path, threads), 0, None, every)
            except MediaError as error:
                yield error


def _read_frames(path: Path, threads: int) -> Iterator[Frame]:
    """The one frame of a photo, or every frame of a video."""
    if is_video(path):
        from maskwatch.media.video import VideoReader  # photos never pay for importing FFmpeg

        with VideoReader(path, threads) as video:
            yield from video
    else:
        yield open_image(path)


def _walk(folder: Path, suffixes: frozenset[str], skip: Path | None) -> Iterator[Path]:
    """Hidden names are passed over: `._photo.jpg` is macOS's metadata, not a photo."""

    def refuse(error: OSError) -> None:
        raise MediaError(f"{error.filename}: {cause(error)}") from error

    seen = {folder.resolve(), skip and skip.resolve()}
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        fresh = []
        for name in folders:
            target = Path(parent, name).resolve()
            if not name.startswith(".") and target not in seen:  # links may form a loop
                seen.add(target)
                fresh.append(name)
        folders[:] = fresh
        files = (Path(parent, name) for name in names if not name.startswith("."))
        yield from (file for file in files if file.suffix.lower() in suffixes)


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    """frame2 comes before frame10."""
    parts = re.split(r"([0-9]+)", str(path).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], str(path)
