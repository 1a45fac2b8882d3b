import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from maskwatch import Detector, MaskwatchError
from maskwatch.boxes import centres, iou
from maskwatch.errors import MediaError
from tests.clips import portrait_pixels, write_clip

FACE = np.array([[181, 60, 270, 180]], np.float32)


@pytest.fixture(scope="module")
def detector():
    return Detector()


@pytest.fixture(scope="module")
def photo(portrait):
    return Image.open(portrait).convert("RGB")


@pytest.mark.parametrize("model", ["small", "large"])
def test_one_bare_face_gets_one_box(portrait, model):
    faces = Detector(model)(portrait)
    assert faces.labels == ["face"]
    assert faces.confidence[0] > 0.8
    assert iou(faces.xyxy, FACE) > 0.85
    assert faces.xyxy.dtype == np.float32
    assert faces.class_scores.sum() == pytest.approx(faces.confidence[0], abs=1e-4)


def test_every_kind_of_source_gives_the_same_faces(detector, portrait, photo):
    """Pitfall 4."""
    expected, rgb = list(detector(portrait)), np.asarray(photo)
    for source in (str(portrait), portrait.read_bytes(), photo, rgb):
        assert list(detector(source)) == expected
    assert list(detector(rgb[..., ::-1].copy(), bgr=True)) == expected


def test_a_large_sideways_jpeg_gives_boxes_in_upright_pixels(detector, photo, tmp_path):
    """Pitfalls 1 and 2."""
    exif, path = Image.Exif(), tmp_path / "口罩é.jpg"
    exif[0x0112] = 6
    photo.crop((0, 0, 512, 400)).resize((3072, 2400)).rotate(90, expand=True).save(path, exif=exif)
    assert iou(detector(path).xyxy, FACE * 6) > 0.8


def test_a_face_at_the_border_is_clipped(detector, photo):
    """Pitfall 5."""
    (face,) = detector(photo.crop((200, 0, 500, 165)))
    assert face.xyxy[0] >= 0
    assert face.xyxy[3] <= 165


@pytest.mark.parametrize("shape", [(480, 640, 3), (1, 1, 3), (1, 5000, 3), (3000, 2, 3)])
def test_nobody_is_an_empty_result(detector, shape):
    """Pitfall 6."""
    faces = detector(np.zeros(shape, np.uint8))
    assert (faces.xyxy.shape, faces.class_scores.shape, list(faces)) == ((0, 4), (0, 3), [])


@pytest.mark.parametrize("side", [260, 180, 140])
def test_a_close_up_is_found_with_confidence(detector, photo, side):
    """Pitfall 8."""
    left, top = 225 - side // 2, max(0, 120 - side // 2)
    faces = detector(photo.crop((left, top, left + side, top + side)).resize((900, 900)))
    assert len(faces) == 1
    assert faces.confidence[0] > 0.5


def crowd(photo, size, face_height, places):
    scale = face_height / 120
    person = photo.resize((round(512 * scale),) * 2, Image.Resampling.LANCZOS)
    canvas = Image.new("RGB", size, (120, 110, 100))
    for x, y in places:
        canvas.paste(person, (round(x - 225 * scale), round(y - 120 * scale)))
    return canvas


def test_a_larger_input_finds_twenty_pixel_faces_in_1080p(photo):
    """Pitfall 9."""
    frame = crowd(photo, (1920, 1080), 20, [(300, 200), (1000, 500), (1700, 900)])
    assert len(Detector(imgsz=1920)(frame)) == 3


def test_tiles_find_each_face_once_wherever_the_cuts_fall(detector, photo):
    """Pitfall 9."""
    places = [(x, 40 + x // 3) for x in range(40, 2960, 61)]
    image = crowd(photo, (3000, 1200), 12, places)
    image.paste(photo.crop((100, 0, 350, 250)).resize((600, 600)), (100, 600))
    assert len(detector(image)) < 10
    found = centres(Detector(tile=True)(image).xyxy)
    distances = np.linalg.norm(found[:, None] - [*places, (400, 888)], axis=2)
    assert (distances < [*[5] * len(places), 40]).sum(0).tolist() == [1] * (len(places) + 1)
    assert len(found) == len(places) + 1


@pytest.mark.parametrize("imgsz", [160, 333, 416, 1000])
def test_any_input_size_decodes(portrait, imgsz):
    """Pitfall 13."""
    assert iou(Detector(imgsz=imgsz)(portrait).xyxy[:1], FACE) > 0.7


def test_threads_may_share_it_and_it_pickles(photo):
    detector = Detector(imgsz=256, conf=0.3)
    images = [np.asarray(photo.rotate(angle)) for angle in range(0, 32, 2)]
    expected = [list(detector(image)) for image in images]
    with ThreadPoolExecutor(4) as pool:
        assert [list(faces) for faces in pool.map(detector, images)] == expected
    assert [list(faces) for faces in detector.map(images)] == expected
    payload = pickle.dumps(detector)
    assert len(payload) < 200
    assert list(pickle.loads(payload)(images[0])) == expected[0]


def test_stream_gives_every_frame_in_order(detector, portrait, tmp_path):
    """Pitfall 6: a blank frame between two occupied ones."""
    picture = portrait_pixels(portrait)
    clip = write_clip(tmp_path / "a.mp4", [picture, picture * 0, picture] * 3)
    seen = [(frame.index, frame.time, len(faces)) for frame, faces in detector.stream(clip)]
    assert seen == [(n, pytest.approx(n / 10), n % 3 != 1) for n in range(9)]
    assert [frame.index for frame, _ in detector.stream(clip, every=4)] == [0, 4, 8]
    assert np.asarray(next(detector.stream(tmp_path))[0]).shape == (240, 320, 3)


def test_stream_raises_at_a_bad_file_unless_told_whom_to_tell(detector, portrait, tmp_path):
    for name, content in [("1.jpg", b""), ("2.jpg", portrait.read_bytes()[:9000])]:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(MediaError, match=r"1\.jpg"):
        list(detector.stream(tmp_path))
    errors = []
    assert len(list(detector.stream([tmp_path, "gone", portrait], on_error=errors.append))) == 1
    assert len(errors) == 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "tiny"}, "tiny: no such model file; bundled are small, large"),
        ({"model": __file__}, "not a runnable model"),
        ({"conf": 40}, "conf must be a number from 0 to 1"),
        ({"iou": float("nan")}, "iou must be"),
        ({"imgsz": 64.5}, "imgsz must be a whole number"),
        ({"imgsz": 10**6}, "imgsz must be"),
        ({"threads": 0}, "threads must be"),
        ({"backend": "tpu"}, "backend must be one of"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(MaskwatchError, match=message):
        Detector(**settings)


def test_real_awkward_files_are_read_as_pillow_shows_them(detector, sample):
    paths = [path for path in (sample / "odd").iterdir() if path.suffix != ".xml"]
    assert len(paths) == 6
    for path in paths:
        faces, plain = detector(path), detector(np.asarray(Image.open(path).convert("RGB")))
        assert iou(faces.xyxy[:1], plain.xyxy).max() > 0.85, path
