"""Makes the large inputs of `benchmarks.detect`: python -m benchmarks.inputs DATA CLIP FOLDER"""

import shutil
import sys
from pathlib import Path

import av
import numpy as np
from PIL import Image

from maskwatch.media.images import PORTRAIT

PHOTOS, COPIES = 10, 8
SHORT_RUN, LONG_RUN = 10_000, 100_000


def phone_photos(data: Path, folder: Path) -> None:
    """Enlarged photos, with enough grain to weigh the 3 MB that a phone's do."""
    folder.mkdir()
    paths = sorted((data / "mask/aizoo/train").glob("*.jpg"))
    grain = np.random.default_rng(0).normal(0, 4, (3000, 4000, 1)).astype(np.int16)
    for number, path in enumerate(paths[:: len(paths) // PHOTOS][:PHOTOS]):
        pixels = np.asarray(Image.open(path).convert("RGB").resize((4000, 3000))) + grain
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(
            folder / f"{number}.jpg", quality=90
        )
        for copy in range(1, COPIES):
            shutil.copy(folder / f"{number}.jpg", folder / f"{number}-{copy}.jpg")


def crowd(data: Path, path: Path) -> None:
    """48 megapixels of real crowds, side by side at their own resolution."""
    canvas = Image.new("RGB", (8000, 6000))
    photos = sorted((data / "wider/WIDER_train/images/2--Demonstration").iterdir())
    for (row, column), photo in zip(np.ndindex(9, 8), photos, strict=False):
        canvas.paste(Image.open(photo), (1000 * column, 667 * row))
    canvas.save(path, quality=90)


def full_hd(clip: Path, path: Path) -> None:
    with av.open(clip) as source, av.open(path, "w") as target:
        stream = target.add_stream("libx264", source.streams.video[0].average_rate)
        stream.width, stream.height = 1920, 1080
        for frame in source.decode(video=0):
            frame.pict_type = 0
            target.mux(stream.encode(frame.reformat(1920, 1080)))
        target.mux(stream.encode())


def long_video(path: Path, frames: int) -> None:
    face = av.VideoFrame.from_image(Image.open(PORTRAIT).crop((130, 20, 322, 212)).resize((96, 96)))
    face = face.reformat(format="yuv420p")
    with av.open(path, "w") as target:
        stream = target.add_stream("libx264", 30, {"preset": "ultrafast"}, width=96, height=96)
        for face.pts in range(frames):
            target.mux(stream.encode(face))
        target.mux(stream.encode())


if __name__ == "__main__":
    data, clip, folder = map(Path, sys.argv[1:])
    folder.mkdir(parents=True)
    phone_photos(data, folder / "photos")
    crowd(data, folder / "crowd.jpg")
    full_hd(clip, folder / "1080p.mp4")
    for frames in (SHORT_RUN, LONG_RUN):
        long_video(folder / f"{frames}.mkv", frames)
