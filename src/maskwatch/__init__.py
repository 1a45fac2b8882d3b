"""Find faces and tell whether each wears a mask, in real time on a CPU, offline."""

from maskwatch.detections import Detections, Face
from maskwatch.errors import MaskwatchError

__version__ = "0.1.0"
__all__ = ["Detections", "Face", "MaskwatchError"]
