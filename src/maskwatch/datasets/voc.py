"""Pascal VOC: an XML file an image, beside it or in `Annotations/`, and splits in `ImageSets/`."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from maskwatch.datasets.classes import box_names, is_state
from maskwatch.datasets.dataset import Defect, Sample
from maskwatch.datasets.entries import Entry, Labels, number
from maskwatch.datasets.folders import Folder, file_name, stem_of
from maskwatch.datasets.lists import listed_splits

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_FLAGS = {"": False, "0": False, "false": False, "unspecified": False, "1": True, "true": True}


def read(folder: Folder, names: Sequence[str] = ()) -> Labels:
    """`names` can only add states that no box has: a set of bare faces is not one of any faces."""
    labels = Labels("Pascal VOC", names=list(filter(is_state, names)))
    listed = listed_splits(folder)
    claimed: set[str] = set()
    for file in folder.files(".xml"):
        images = folder.images_of(file)
        claimed.update(images)
        with labels.noting_faults(file):
            entry = parse(file)
            if len(images) != 1 and entry.image:  # second, since renaming a pair leaves it stale
                named = folder.images_of(file, entry.image)
                images = [image for image in images if image in named] or images or named
            if image := labels.only_image(images, file):
                entry.image, entry.split = image, listed.get(image) or folder.split_of(image)
                claimed.add(image)
                labels.entries.append(entry)
    # A stray file that names another's image must not displace that image's own labels.
    labels.entries.sort(key=lambda e: (e.image, stem_of(e.image) != stem_of(e.source)))
    unclaimed = (image for image in folder.images if image not in claimed)
    labels.defects += (Defect(image, "no label file, left out") for image in unclaimed)
    return labels


def parse(file: str) -> Entry:
    """One file's boxes; `image` is only the name that the file gives."""
    # Editors leave blank lines above the declaration, which XML forbids.
    root = ElementTree.fromstring(Path(file).read_bytes().lstrip(b"\xef\xbb\xbf \t\r\n"))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if root.tag != "annotation":
        raise ValueError(f"the outer element is <{root.tag}>, not <annotation>")
    entry = Entry(file_name(root.findtext("filename", "").strip()), file, size=(0, 0))
    if (size := root.find("size")) is not None:
        width, height = (size.findtext(side, "").strip() or 0 for side in ("width", "height"))
        entry.size = number(width), number(height)
    for item in root.iter("object"):
        if (box := item.find("bndbox")) is None:
            raise ValueError("an <object> has no <bndbox>")
        difficult = item.findtext("difficult", "").strip().lower()
        if difficult not in _FLAGS:
            raise ValueError(f"<difficult> is {difficult}, not 0 or 1")
        corners = [number(box.findtext(corner, f"no <{corner}>")) for corner in _CORNERS]
        entry.add(item.findtext("name", ""), corners, _FLAGS[difficult])
    return entry


def label_text(sample: Sample, names: Sequence[str]) -> str:
    """One image's XML. Ignored regions are marked difficult."""
    root = Element("annotation")
    _add(root, filename=sample.image.name)
    _add(SubElement(root, "size"), width=sample.width, height=sample.height, depth=3)
    rows = zip(box_names(sample, names), sample.ignore, sample.xyxy.tolist(), strict=True)
    for name, ignored, xyxy in rows:
        item = SubElement(root, "object")
        _add(item, name=name, pose="Unspecified", truncated=0, difficult=int(ignored))
        # Most tools read these with int().
        x1, y1, x2, y2 = map(round, xyxy)
        _add(
            SubElement(item, "bndbox"), xmin=x1, ymin=y1, xmax=max(x2, x1 + 1), ymax=max(y2, y1 + 1)
        )
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def _add(parent: Element, **children: object) -> None:
    for tag, value in children.items():
        # A file's name may hold characters that XML cannot.
        SubElement(parent, tag).text = "".join(c if c.isprintable() else "_" for c in str(value))
