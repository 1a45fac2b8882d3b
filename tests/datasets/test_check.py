import numpy as np
from PIL import Image, ImageOps
from scipy.sparse.csgraph import connected_components

from maskwatch.datasets import load_dataset
from maskwatch.datasets.check import check
from maskwatch.datasets.duplicates import similar_groups
from maskwatch.datasets.sheet import contact_sheet
from maskwatch.media.draw import colour_of
from tests.labelled import BOXES, lay_out, photo, voc_text, write


def test_counts_sizes_and_defects_that_only_decoding_shows(tmp_path, portrait):
    write(tmp_path / "train/a.jpg", portrait.read_bytes())
    write(tmp_path / "train/a.xml", voc_text(size=(512, 512)))
    write(tmp_path / "train/cut.jpg", portrait.read_bytes()[:5000])
    write(tmp_path / "train/cut.xml", voc_text([], size=(512, 512)))
    photo(tmp_path / "val/twice.jpg")
    write(tmp_path / "val/twice.xml", voc_text(boxes=[BOXES[0]] * 2))
    with Image.open(portrait) as image:
        ImageOps.mirror(image).resize((200, 100)).save(tmp_path / "val/copy.jpg", quality=60)
    write(tmp_path / "val/copy.xml", voc_text(["mask"]))

    findings = check(load_dataset(tmp_path))
    assert [
        (defect.file.removeprefix(f"{tmp_path}/"), defect.problem) for defect in findings.defects
    ] == [
        ("train/cut.jpg", "damaged image"),
        ("val/copy.jpg", "near-duplicate in another split"),
        ("val/twice.jpg", "box labelled twice"),
    ]
    boxes = {"face": 1, "face_mask": 1, "unknown": 0, "ignore": 0}
    assert findings.counts["train"] == {"images": 2, "empty_images": 1, "boxes": boxes}
    assert findings.counts["all"]["boxes"]["face_mask"] == 3
    assert {k: n for k, n in findings.box_sizes.items() if n} == {"32-64": 4, "64-128": 1}


def test_the_index_of_fingerprints_finds_what_trying_every_pair_does():
    random = np.random.default_rng(0)
    prints = random.integers(0, 2**64, 300, np.uint64).tolist()
    for _ in range(400):
        changes = sum(1 << int(bit) for bit in random.choice(64, random.integers(7), False))
        prints.append(prints[random.integers(len(prints))] ^ changes)
    values = np.array(prints, np.uint64)
    count, group = connected_components(np.bitwise_count(values[:, None] ^ values) <= 4)
    groups = (np.flatnonzero(group == index).tolist() for index in range(count))
    assert similar_groups(prints) == sorted(group for group in groups if len(group) > 1)


def test_the_contact_sheet_draws_each_box_where_it_is(tmp_path):
    sheet = contact_sheet(load_dataset(lay_out(tmp_path, "voc beside")), side=200)
    rows, columns = np.nonzero((sheet == colour_of("face_mask")).all(2))
    assert [columns.min(), columns.max() + 1, rows.max() + 1] == [106, 186, 86]  # a margin of 6
