"""`models`, `bench` and `export`."""

import json

from maskwatch import Detector


def test_models_lists_what_is_bundled(run_cli):
    small, large, *_ = map(json.loads, run_cli("models", "--json").stdout.splitlines())
    assert (small["name"], small["precision"], small["tells_mask_state"]) == ("small", "int8", True)
    assert (round(small["parameters"], -4), round(large["parameters"], -4)) == (430e3, 1290e3)
    assert "face, face_mask, mask_incorrect" in run_cli("models").stdout


def test_bench_reports_a_model(run_cli):
    row = json.loads(run_cli("bench", "-m", "small", "--seconds", 0, "--json").stdout)
    assert (row["model"], row["imgsz"]) == ("small", 640)
    assert min(row["one_thread_ms"], row["all_threads_ms"], row["frames_per_second"]) > 0


def test_export_writes_a_model_and_does_not_replace_it_unasked(run_cli, portrait, tmp_path):
    command = "export", "small", "--format", "onnx-int8", "--data", portrait.parent, "--imgsz", 320
    assert "against PyTorch" in run_cli(*command, cwd=tmp_path).stdout
    detector = Detector(tmp_path / "small.int8.onnx")
    assert (detector.imgsz, detector(portrait).labels) == (320, ["face"])
    assert "--force" in run_cli(*command, cwd=tmp_path).stderr
