"""Splits given as lists of images: VOC's `ImageSets/Main/val.txt`, or a `val.txt` by the set."""

from pathlib import Path

from maskwatch.datasets.entries import numbered_lines, reading
from maskwatch.datasets.folders import Folder, split_named, stem_of

# A later list overrules an earlier, so `trainval` counts only where nothing else speaks.
_LISTS = ("trainval", "train", "val", "valid", "validation", "test")
_OTHER_VOC_TASKS = ("action", "layout", "segmentation")


def listed_splits(folder: Folder) -> dict[str, str]:
    """The split of each image that a list names."""
    files = [
        file
        for file in folder.files(".txt")
        if stem_of(file) in _LISTS
        and Path(file).parent.name.lower() not in _OTHER_VOC_TASKS
        and not folder.images_of(file)
    ]
    splits: dict[str, str] = {}
    for file in sorted(files, key=lambda file: _LISTS.index(stem_of(file))):
        split = split_named(stem_of(file))
        with reading(file):
            for _, line in numbered_lines(file):
                splits |= dict.fromkeys(folder.locate(line), split)
    return splits
