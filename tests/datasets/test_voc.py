import numpy as np
import pytest
from PIL import Image, ImageOps

from maskwatch.datasets import Kind, load_dataset
from maskwatch.errors import DataError
from tests.labelled import BOXES, lay_out, photo, problems, voc_text, write


def load(folder, text, **options):
    photo(folder / "a.jpg", **options)
    write(folder / "a.xml", text)
    return load_dataset(folder)


def test_a_width_of_zero_is_taken_from_the_image_and_names_the_file(tmp_path):
    dataset = load(tmp_path, voc_text(size=(0, 0)))
    assert (dataset[0].width, dataset[0].xyxy.tolist()) == (200, BOXES)
    assert [defect.file for defect in dataset.defects] == [str(tmp_path / "a.xml")]


def test_real_file_with_no_size_and_a_wrong_filename(tmp_path, sample):
    dataset = load(tmp_path, (sample / "odd/voc_without_size.xml").read_bytes(), size=(400, 400))
    assert dataset[0].xyxy.tolist() == [[117, 11, 350, 349]]
    assert problems(dataset) == ["no image size, taken from the image"]


def test_real_file_with_an_empty_box_and_an_owners_name(tmp_path, sample):
    text = (sample / "odd/voc_zero_width_box_and_owner_name.xml").read_text()
    dataset = load(tmp_path, text, size=(2340, 1080))
    assert "WHO" not in dataset.mapping
    assert len(dataset[0].xyxy) == text.count("<object>") - 1
    assert problems(dataset) == ["box is empty or outside the image, dropped"]


def test_real_images_in_odd_encodings(tmp_path, sample):
    images = [file for file in (sample / "odd").iterdir() if file.suffix != ".xml"]
    for image in images:
        write(tmp_path / image.name, image.read_bytes())
        with Image.open(image) as opened:
            write(tmp_path / f"{image.stem}.xml", voc_text(boxes=BOXES[:1], size=opened.size))
    dataset = load_dataset(tmp_path)
    assert (len(dataset), dataset.defects) == (len(images), ())


@pytest.mark.parametrize(
    ("box", "kept", "problem"),
    [
        ([60, 50, 20, 10], [[20, 10, 60, 50]], "swapped"),
        ([150, -20, 260, 50], [[150, 0, 200, 50]], "overhangs"),
        ([300, 10, 340, 50], [], "outside"),
        ([30, 10, 30, 50], [], "empty"),
        ([0.1, 0.1, 0.3, 0.5], [], "fractions"),
    ],
)
def test_defective_boxes(tmp_path, box, kept, problem):
    dataset = load(tmp_path, voc_text(boxes=[BOXES[1], box]))
    assert dataset[0].xyxy.tolist() == [BOXES[1], *kept]
    assert [problem in found for found in problems(dataset)] == [True]


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_boxes_drawn_on_a_sideways_photo_are_turned_with_it(tmp_path, orientation):
    stored = Image.new("L", (200, 100))
    stored.paste(255, BOXES[0])
    exif = stored.getexif()
    exif[274] = orientation
    stored.save(tmp_path / "a.png", exif=exif)
    with Image.open(tmp_path / "a.png") as image:
        upright = list(ImageOps.exif_transpose(image).getbbox())
    for box, size, defects in ((BOXES[0], (200, 100), 1), (upright, (100, 200), 0)):
        write(tmp_path / "a.xml", voc_text(boxes=[box], size=size))
        dataset = load_dataset(tmp_path)
        assert (dataset[0].xyxy.tolist(), len(dataset.defects)) == ([upright], defects)


def test_boxes_follow_a_resized_image(tmp_path):
    dataset = load(tmp_path, voc_text(), size=(100, 50))
    np.testing.assert_array_equal(dataset[0].xyxy * 2, BOXES)
    assert problems(dataset) == ["image resized after labelling, boxes scaled"]


def test_difficult_parts_capital_tags_and_utf16(tmp_path):
    part = "<part><name>eye</name><bndbox><xmin>1</xmin></bndbox></part>"
    text = voc_text().replace("<object>", "<object>" + part).replace("bndbox", "BndBox")
    dataset = load(tmp_path, text.replace(">0</diff", ">1</diff", 1).encode("utf-16"))
    assert (dataset[0].xyxy.tolist(), dataset[0].ignore.tolist()) == (BOXES, [True, False])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</annotation>", "", "no element found"),
        ("<xmin>20</xmin>", "", "no <xmin>"),
        (">20<", ">20,5<", "'20,5' is not a number"),
        (">20<", ">nan<", "out of range"),
        ("<name>face</name>", "", "no class name"),
    ],
)
def test_a_bad_file_costs_only_its_own_image(tmp_path, old, new, cause):
    photo(lay_out(tmp_path, "voc beside") / "b.jpg")
    bad = write(tmp_path / "b.xml", voc_text().replace(old, new))
    dataset = load_dataset(tmp_path)
    (defect,) = dataset.defects
    assert (len(dataset), defect.file, cause in defect.detail) == (1, str(bad), True)
    assert str(bad) in dataset.describe()[-1]


def test_filename_serves_where_the_xml_has_another_name(tmp_path):
    photo(tmp_path / "door.jpg")
    write(tmp_path / "1.xml", voc_text(filename="C:\\photos\\door.jpg"))
    assert load_dataset(tmp_path)[0].image.name == "door.jpg"


def test_image_sets(tmp_path):
    for stem in "abc":
        photo(tmp_path / f"JPEGImages/{stem}.jpg")
        write(tmp_path / f"Annotations/{stem}.xml", voc_text())
    lists = {"Main/trainval": "a\nb", "Main/val": "b", "Main/test": "c", "Layout/val": "a"}
    for name, text in lists.items():
        write(tmp_path / f"ImageSets/{name}.txt", text)
    assert [sample.split for sample in load_dataset(tmp_path)] == ["train", "val", "test"]


def test_a_stray_class_among_states_is_pointed_out(tmp_path):
    dataset = load(tmp_path, voc_text(["mask", "no_mask", "maks"], [*BOXES, BOXES[0]]))
    assert (dataset.kind, dataset.defects[0].detail) == (Kind.OTHER, "maks")
    assert load_dataset(tmp_path, rename={"maks": "drop"})[0].class_id.tolist() == [1, 0]
    assert "has no such class to rename" in problems(load_dataset(tmp_path, rename={"x": "y"}))


def test_an_unreadable_image_is_named(tmp_path):
    write(lay_out(tmp_path, "voc beside") / "a.jpg", "<html>")
    with pytest.raises(DataError, match=r"a\.jpg: unreadable image"):
        load_dataset(tmp_path)
