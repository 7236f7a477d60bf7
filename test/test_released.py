"""What users stored with each release still opens. released/N holds files of format N."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from scenes import CROSSING, drive, lines, run

from risk_tube_ros.conformal import state_store
from risk_tube_ros.conformal.calibration import Calibration
from risk_tube_ros.conformal.online import OnlineState
from risk_tube_ros.conformal.state_store import StateStore
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.sources import open_drive
from risk_tube_ros.evaluation.runs import windows
from risk_tube_ros.prediction import features
from risk_tube_ros.prediction.features import FIRST_RELEASE, FeatureNames
from risk_tube_ros.prediction.model import MANIFEST, Manifest, Model
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.tubes.pipeline import Pipeline

RELEASED = Path(__file__).parent / "released/1"
# What that release gave for the crossing pedestrian with its model folder.
SCORES = [0.0309, 0.0763, 0.1194, 0.1395, 0.148, 0.11, 0.0791, 0.0649]
# Of each of the network's inputs on the stored drive, for each revision.
MEAN_FEATURES = {2: [0.5161, 0.3088, 2.0052]}
RECALIBRATE = "the calibration is from another release: run `risk-tube calibrate`"


@pytest.mark.parametrize(
    ("flag", "name", "status", "reason"),
    [
        ("--model", "model", "degraded", RECALIBRATE),
        ("--calibration", "calibration.json", "degraded", RECALIBRATE),
        ("--extension", "extension.json", "ok", ""),
        ("--config", "config.yaml", "ok", ""),
    ],
)
def test_each_stored_file_gives_tubes_on_a_stored_drive(cli, flag, name, status, reason):
    records = lines(cli("run", RELEASED / "drive.npz", flag, RELEASED / name))
    assert {(each["status"], each["status_reason"]) for each in records} == {(status, reason)}
    assert any(record["tubes"] for record in records)


def test_a_stored_calibration_gets_the_network_that_it_names():
    named = Calibration.load(path := RELEASED / "calibration.json").model_hash
    assert Pipeline(TubeSettings(calibration=path)).model.hash == named != Pipeline().model.hash


def test_a_change_that_moves_the_features_raises_the_revision():
    """If this fails, raise features.REVISION, calibrate the shipped models, and add its means."""
    frames = open_drive(RELEASED / "drive.npz", DriveSettings()).frames()
    means = [
        [np.abs(each).mean() for each in window.inputs(FIRST_RELEASE).values()]
        for window in windows(frames, TubeSettings())
        if window.now.tracks
    ]
    assert np.mean(means, 0) == pytest.approx(MEAN_FEATURES[features.REVISION], rel=1e-3)


def test_a_stored_online_state_is_taken_up_whole(make_pipeline, tmp_path):
    path, calibrator = shutil.copy(RELEASED / "online.json", tmp_path), make_pipeline().calibrator
    StateStore(calibrator, Path(path), "front")
    stored, state = OnlineState.load(RELEASED / "online.json"), calibrator.thresholds.state
    assert (state.feedback, state.tracks) == (stored.feedback, 1)
    assert max(state.feedback) > 0


def test_the_default_state_of_a_released_model_is_carried_over(make_pipeline):
    stored, calibrator = OnlineState.load(RELEASED / "online.json"), make_pipeline().calibrator
    old = state_store._default_path("front", stored.model_hash, stored.calibration_hash)
    old.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(RELEASED / "online.json", old)
    StateStore(calibrator, None, "front").follow(live=True)
    assert calibrator.thresholds.state.feedback == stored.feedback
    assert old.read_bytes() == (RELEASED / "online.json").read_bytes()


def test_a_stored_model_gives_the_same_scores_after_a_feature_is_added(monkeypatch):
    monkeypatch.setitem(features.OBJECTS, "new", features.Feature("m", 1, lambda _: 7))
    pipeline = Pipeline(TubeSettings(model=str(RELEASED / "model")))
    (tube,) = run(pipeline, drive(CROSSING, seconds=1.5))[-1]["tubes"]
    assert tube["scores"] == pytest.approx(SCORES, abs=2e-4)


def test_a_model_that_takes_an_unknown_feature_asks_for_an_upgrade(tmp_path):
    path = shutil.copytree(RELEASED / "model", tmp_path / "model") / MANIFEST
    names = FeatureNames(ego=("wipers",))
    Manifest.load(path).model_copy(update={"features": names}).save(path)
    with pytest.raises(InputError, match=r"feature wipers.*upgrade"):
        Model(str(path.parent))
