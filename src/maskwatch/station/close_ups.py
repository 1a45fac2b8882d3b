"""A square of a frame, enlarged, without converting the rest of the frame to RGB."""

import av
import numpy as np
from PIL import Image

from maskwatch.arrays import Pixels
from maskwatch.media.frames import Frame
from maskwatch.media.video import VideoFrame

_BILINEAR = Image.Resampling.BILINEAR


def close_up(frame: Frame, left: int, top: int, side: int, size: int) -> Pixels:
    """The square with this corner and `side`, as `size` by `size` pixels; `size` is even."""
    if not isinstance(frame, VideoFrame) or frame.quarter_turns or not _is_420(frame.av_frame):
        square = Image.fromarray(frame.image[top : top + side, left : left + side])
        return np.asarray(square.resize((size, size), _BILINEAR))
    planes, source = [], frame.av_frame
    for plane, step in zip(source.planes, (1, 2, 2), strict=True):
        shape, box = (plane.line_size, plane.height), (left, top, left + side, top + side)
        x1, y1, x2, y2 = (edge / step for edge in box)
        whole = Image.frombuffer(
            "L", shape, np.frombuffer(memoryview(plane), np.uint8), "raw", "L", 0, 1
        )
        planes.append(whole.resize((size // step,) * 2, _BILINEAR, (x1, y1, x2, y2)).tobytes())
    packed = np.frombuffer(b"".join(planes), np.uint8).reshape(-1, size)
    small = av.VideoFrame.from_ndarray(packed, source.format.name)
    small.colorspace, small.color_range = source.colorspace, source.color_range
    return VideoFrame(small, frame.source, frame.index, frame.time).image


def _is_420(frame: av.VideoFrame) -> bool:
    return frame.format.name in ("yuv420p", "yuvj420p")
