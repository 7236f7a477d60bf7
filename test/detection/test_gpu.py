"""These run wherever CUDA loads."""

import subprocess
import sys
from itertools import islice

import numpy as np
import pytest
from detectors import colour_detector

from risk_tube_ros.detection.detector import Detector, cached_detector
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import SAMPLE, open_drive, with_detections
from risk_tube_ros.geometry.boxes import match
from risk_tube_ros.geometry.risk import State
from risk_tube_ros.prediction.model import Model
from risk_tube_ros.settings import DetectorSettings, TubeSettings
from risk_tube_ros.support.providers import failure
from risk_tube_ros.tubes.pipeline import Pipeline

pytestmark = [pytest.mark.slow, pytest.mark.skipif(bool(failure("cuda")), reason="needs CUDA")]


def detected(provider, count=60):
    settings = DriveSettings(detector=cached_detector(gpu=True), provider=provider)
    return list(islice(with_detections(open_drive(SAMPLE, settings), settings).frames(), count))


def test_the_gpu_finds_the_cpus_boxes_and_risks():
    """FP16 keeps three digits, and the CPU computes the same file in FP32. So a box whose score
    is at the limit comes or goes, and a step at a threshold moves to the next state. What must
    hold is that a sure box stays in its place, and that no risk becomes clear."""
    runs = [[(frame, pipeline.process(frame)) for frame in detected(provider)]
            for provider in ("cuda", "cpu") for pipeline in [Pipeline()]]  # fmt: skip
    risks = 0
    for pair in zip(*runs, strict=True):
        for (frame, result), (other_frame, other) in pair, pair[::-1]:
            sure = frame.detections[frame.detections.scores > 0.9]
            assert (match(sure.boxes, other_frame.detections.boxes, 0.9) >= 0).all()
            risky = result.tubes[(result.tubes.states == State.RISK).any(1)]
            assert ((rows := match(risky.box, other.tubes.box, 0.9)) >= 0).all()
            assert other.tubes.states[rows][risky.states == State.RISK].all()
            assert other.tubes.gap[rows] == pytest.approx(risky.gap, rel=0.05, abs=0.1)
            risks += len(risky)
    assert risks > 20


def test_a_replayed_graph_follows_each_image_and_each_size(tmp_path):
    path = colour_detector(tmp_path / "colour.onnx")
    gpu, cpu = (Detector(DetectorSettings(detector=path, provider=x)) for x in ("cuda", "cpu"))
    for index, size in enumerate([(480, 640), (480, 640), (720, 1280), (480, 640)]):
        image = np.full((*size, 3), (30 * index, 0, 200 - 50 * index), np.uint8)
        assert gpu.detect(image).boxes == pytest.approx(cpu.detect(image).boxes, abs=0.5)


@pytest.mark.parametrize("name", ["kinematic", "visual"])
def test_the_risk_model_gives_the_cpus_scores_on_the_gpu(name):
    gpu, cpu = (Pipeline(TubeSettings(model=name, provider=x)) for x in ("cuda", "cpu"))
    assert gpu.model.provider == "cuda"
    for frame in detected("cuda", 30):
        ours, theirs = ((each.process(frame), each.decision)[1] for each in (gpu, cpu))
        assert ours.prediction.logits == pytest.approx(theirs.prediction.logits, abs=0.01)


def test_auto_keeps_the_small_network_on_the_cpu_and_moves_the_encoder():
    assert Model("kinematic", "auto").provider == "cpu"
    assert Model("visual", "auto").encoder.provider == "cuda"


@pytest.mark.parametrize("provider", ["auto", "cuda"])
def test_run_uses_the_gpu_and_prints_no_error(provider, tmp_path):
    command = "run", "sample", "--provider", provider, "-o", tmp_path / "tubes.jsonl"
    done = subprocess.run(
        [sys.executable, "-m", "risk_tube_ros.cli.main", *command], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "error" not in (done.stdout + done.stderr).lower()
    assert "CPU" not in Detector(DetectorSettings(provider=provider)).provider
