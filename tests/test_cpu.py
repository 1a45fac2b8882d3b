"""Pitfall 36: four allowed cores on a 128-core host."""

import os

import pytest

from maskwatch import Detector, cpu

V1_QUOTA, V1_PERIOD = "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"


@pytest.mark.parametrize(
    ("affinity", "files", "expected"),
    [
        (4, {}, 4),
        (128, {"cpu.max": "400000 100000\n"}, 4),
        (128, {"cpu.max": "50000 100000\n"}, 1),
        (6, {"cpu.max": "max 100000\n"}, 6),
        (2, {"cpu.max": "400000 100000\n"}, 2),
        (128, {V1_QUOTA: "250000\n", V1_PERIOD: "100000\n"}, 3),
        (6, {V1_QUOTA: "-1\n", V1_PERIOD: "100000\n"}, 6),
    ],
)
def test_threads_follow_affinity_and_quota(tmp_path, monkeypatch, affinity, files, expected):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cpu, "CGROUP", tmp_path)
    monkeypatch.setattr(os, "cpu_count", lambda: 128)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(affinity)), raising=False)
    assert Detector()._runtime._session.get_session_options().intra_op_num_threads == expected
