import json
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import torch
from layouts import write_mcr
from pictures import scenery
from scenes import CROSSING, START, TOPICS, Body, bag_of, drive, lines

from risk_tube_ros.conformal.calibration import Calibration
from risk_tube_ros.drives.bag_files import write_bag
from risk_tube_ros.ego.plan_check import Trust
from risk_tube_ros.evaluation.runs import windows
from risk_tube_ros.geometry.risk import Sightings
from risk_tube_ros.prediction.appearance import INPUT_SIZE
from risk_tube_ros.prediction.model import CALIBRATION, SHIPPED, Model
from risk_tube_ros.sensing.compose import messages_of, objects, serialised
from risk_tube_ros.sensing.frame import Frame
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.training.folders import load_network
from risk_tube_ros.training.vision import FrameEncoder, pretrained_backbone
from risk_tube_ros.tubes.pipeline import Pipeline

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def visual(command, tmp_path_factory):
    """A visual model, trained and calibrated on scenarios in MCR's layout that lie beside it."""
    folder = tmp_path_factory.mktemp("visual")
    for index in range(10):
        write_mcr(folder / f"mcr/{index}", shift=index / 3)
    start = "--variant", "visual", "--start-from", "kinematic"
    command("train", folder / "mcr", "-o", folder / "model", *start, "--epochs", 10)
    command("calibrate", folder / "mcr", "--model", folder / "model")
    return folder / "model"


@pytest.mark.parametrize("variant", ["kinematic", "visual"])
@pytest.mark.parametrize("count", [0, 1, 100])
def test_onnx_and_torch_agree(request, variant, count):
    model = Model(str(request.getfixturevalue("visual")) if variant == "visual" else variant)
    crowd = [Body("person", complex(20 + n // 10 * 3, n % 10 - 5)) for n in range(count)]
    picture = np.random.default_rng(0).integers(0, 255, (720, 1280, 3), np.uint8)
    frames = [replace(frame, image=picture.view) for frame in drive(*crowd, seconds=1.5, rate=2)]
    *_, window = windows(frames, TubeSettings(), model.encoder)

    inputs = map(
        torch.from_numpy, window.inputs(model.manifest.features, bool(model.encoder)).values()
    )
    with torch.no_grad():
        expected, got = load_network(model.folder)(*inputs), model.predict(window)
    assert len(got) >= count
    for name in "logits", "regions", "approach":
        assert getattr(got, name) == pytest.approx(
            getattr(expected, name).numpy(), rel=1e-4, abs=1e-4
        )


@pytest.mark.parametrize("count", [0, 1, 100])
def test_the_image_encoder_agrees_with_torch(visual, count):
    rng = np.random.default_rng(count)
    picture = rng.integers(0, 255, (*INPUT_SIZE[::-1], 3), np.uint8)
    boxes = rng.uniform(0, 80, (count, 4)) + np.array([0, 0, 80, 80])
    got = Model(str(visual)).encoder.look(Frame(0, None, None, image=picture.view), boxes)
    with torch.no_grad():
        scene, looks = FrameEncoder(pretrained_backbone())(
            torch.from_numpy(picture)[None], torch.from_numpy(boxes).float()
        )
    assert np.allclose(got.scene, scene[0], atol=1e-4, rtol=1e-4)
    assert np.allclose(got.looks, looks, atol=1e-4, rtol=1e-4)


def test_training_in_two_processes_then_calibrating_and_evaluating(cli, generated, tmp_path):
    model = tmp_path / "<b>model"
    cli("train", generated, "-o", model, "--epochs", 8, "--devices", 2, "--accelerator", "cpu")
    assert "is not calibrated" in cli("run", "sample", "--model", model, fails=True)
    assert "Wrote" in cli("calibrate", generated / "train", "--model", model)
    assert "coverage" in cli(
        "evaluate", generated / "train", "--model", model, "-o", tmp_path / "report"
    )

    figures = json.loads((tmp_path / "report.json").read_text())["overall"]
    page = (tmp_path / "report.html").read_text()
    assert figures["coverage"]["value"] >= 0.9
    assert figures["false_alarm_rate"]["value"] < 0.9
    assert "&lt;b&gt;model" in page and "<b>model" not in page
    assert "data:image/jpeg" in page and "http" not in page.replace("data:image", "")[:3000]
    assert "another model" in cli("run", "sample", "--calibration", model / CALIBRATION, fails=True)
    assert "exists" in cli("train", generated, "-o", model, fails=True)


def test_interrupted_training_resumes(cli, command, generated, tmp_path):
    arguments = ["train", str(generated / "test"), "-o", str(tmp_path / "model"), "--epochs", "40"]
    process = subprocess.Popen(
        [sys.executable, "-m", "risk_tube_ros.cli.main", *arguments], stdout=subprocess.DEVNULL
    )
    while process.poll() is None and not list(
        tmp_path.glob("model.unfinished/checkpoints/epoch=000[2-9]*")
    ):
        time.sleep(0.05)
    process.kill()
    process.wait()
    assert not (tmp_path / "model").exists()
    assert "other options" in cli(*arguments, "--seed", 1, fails=True)
    assert "Resuming after epoch" in command(*arguments)
    assert Model(str(tmp_path / "model")).manifest.variant == "kinematic"


def test_a_recording_without_labels_only_widens_and_says_if_it_was_enough(cli, command, tmp_path):
    short = bag_of(tmp_path / "short", drive(CROSSING, seconds=8))
    assert "not enough data" in cli("calibrate", short, "-o", tmp_path / "mine.json", fails=True)

    people = [CROSSING._replace(start=complex(32 + 24 * n, -6 - 4.5 * n)) for n in range(12)]
    long = bag_of(tmp_path / "long", drive(*people, seconds=42, rate=5))
    assert "little data" in cli("calibrate", long, "-o", tmp_path / "mine.json")
    mine, shipped = (
        Calibration.load(path).zones(0.9, Trust.NO_PLAN)
        for path in (tmp_path / "mine.json", SHIPPED / "kinematic" / CALIBRATION)
    )
    assert (mine.lower <= shipped.lower).all()

    command("train", long, "-o", tmp_path / "tuned", "--start-from", "kinematic", "--epochs", 1)
    before, after = (
        load_network(folder).update.weight for folder in (SHIPPED / "kinematic", tmp_path / "tuned")
    )
    assert 0 < (before - after).abs().max() < 0.01


def test_every_command_takes_mcr_and_the_visual_variant(cli, visual, tmp_path):
    mcr, model = visual.with_name("mcr"), ("--model", visual)
    cli("evaluate", mcr, *model, "-o", tmp_path / "report")
    assert json.loads((tmp_path / "report.json").read_text())["overall"]["coverage"]["value"] >= 0.9
    assert {tube["phantom"] for tube in lines(cli("run", mcr / "0", *model))[8]["tubes"]} == {
        True,
        False,
    }


def test_a_bag_with_carlas_objects_is_a_labelled_drive(cli, tmp_path):
    def messages():
        for frame in drive(CROSSING, seconds=7):
            time, size = frame.stamp - START, np.array([[0.6, 0.6, 1.75]])
            centre = np.array([CROSSING.start + CROSSING.velocity * time])
            seen = Sightings(
                np.zeros(1), np.array([5]), np.zeros(1, int), centre, np.zeros(1), size
            )
            for each in *messages_of(frame), serialised("objects", objects(frame.stamp_ns, seen)):
                yield frame.stamp_ns, each

    write_bag(tmp_path / "carla", messages(), TOPICS)
    cli("evaluate", tmp_path / "carla", "-o", tmp_path / "report")
    summary = json.loads((tmp_path / "report.json").read_text())
    assert (summary["risky_objects"], summary["overall"]["coverage"]["value"]) == (1, 1)
    assert summary["overall"]["volume"]["value"] < 2


def test_the_visual_model_looks_at_the_image_and_says_when_it_has_none(visual):
    def last(brightness):
        pipeline = Pipeline(TubeSettings(model=str(visual)))
        pictures = (scenery(1280, 720, seed) * (brightness / 255) for seed in range(12))
        return [
            pipeline.process(replace(frame, image=each.astype("u1").view if brightness else None))
            for frame, each in zip(drive(CROSSING, seconds=1.2), pictures, strict=True)
        ][-1]

    dark, bright, blind = last(20), last(255), last(0)
    assert (dark.status_reason, blind.status_reason) == (
        "",
        "the visual model got no image with this stamp",
    )
    assert not np.allclose(dark.tubes.scores, bright.tubes.scores, atol=1e-5)
    assert blind.tubes.label.tolist() == ["person"]
