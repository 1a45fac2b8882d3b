from pathlib import Path

import numpy as np

from benchmarks import slices
from maskwatch import Detections
from maskwatch.datasets import Dataset, Kind, Sample
from maskwatch.metrics import Evaluation
from maskwatch.states import STATES


def test_a_slice_counts_its_own_faces_by_their_corrected_labels(monkeypatch):
    tags = {("a.jpg", 0, 0): {"hand", "face"}, ("a.jpg", 20, 0): {"hand"}}
    monkeypatch.setattr(slices, "_tags", lambda: tags)
    xyxy = np.array([[0, 0, 9, 9], [20, 0, 29, 9], [40, 0, 49, 9]], np.float32)
    sample = Sample(Path("a.jpg"), 50, 10, xyxy, np.array([1, 0, 1]), np.zeros(3, bool))
    dataset = Dataset((slices.corrected(sample),), STATES[:2], Kind.TWO_STATE)
    masked = np.array([[0, 1, 0]] * 2, np.float32)
    found = Detections(xyxy[[0, 2]], masked[:, 1], masked.argmax(1), masked, STATES)

    cells = slices.cells(Evaluation(dataset, [found]), slices.SLICES["A hand over the mouth"])

    assert cells == ["1 of 2 (50.0%)", "1 of 1 (100.0%)", ""]
