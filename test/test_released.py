"""What users stored with each release still opens. released/N holds files of format N."""

import shutil
from pathlib import Path

import pytest
from scenes import CROSSING, drive, lines, run

from risk_tube_ros.conformal.online import OnlineState
from risk_tube_ros.conformal.state_store import StateStore
from risk_tube_ros.prediction import features
from risk_tube_ros.prediction.features import FeatureNames
from risk_tube_ros.prediction.model import MANIFEST, Manifest, Model
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.tubes.pipeline import Pipeline

RELEASED = Path(__file__).parent / "released/1"
# What that release gave for the crossing pedestrian with its model folder.
SCORES = [0.0309, 0.0763, 0.1194, 0.1395, 0.148, 0.11, 0.0791, 0.0649]


@pytest.mark.parametrize(
    ("flag", "name"),
    [
        ("--model", "model"),
        ("--calibration", "calibration.json"),
        ("--extension", "extension.json"),
        ("--config", "config.yaml"),
    ],
)
def test_each_stored_file_gives_tubes_on_a_stored_drive(cli, flag, name):
    records = lines(cli("run", RELEASED / "drive.npz", flag, RELEASED / name))
    assert {record["status"] for record in records} == {"ok"}
    assert any(record["tubes"] for record in records)


def test_a_stored_online_state_is_taken_up_whole(make_pipeline, tmp_path):
    path, calibrator = shutil.copy(RELEASED / "online.json", tmp_path), make_pipeline().calibrator
    StateStore(calibrator, Path(path), "front")
    stored, state = OnlineState.load(RELEASED / "online.json"), calibrator.thresholds.state
    assert (state.feedback, state.tracks) == (stored.feedback, 1)
    assert max(state.feedback) > 0


def test_a_stored_model_gives_the_same_scores_after_a_feature_is_added(monkeypatch):
    monkeypatch.setitem(features.OBJECTS, "new", features.Feature("m", 1, lambda _: 7))
    pipeline = Pipeline(TubeSettings(model=str(RELEASED / "model")))
    (tube,) = run(pipeline, drive(CROSSING, seconds=1.5))[-1]["tubes"]
    assert tube["scores"] == pytest.approx(SCORES, abs=2e-4)


def test_a_model_that_takes_an_unknown_feature_asks_for_an_upgrade(tmp_path):
    path = shutil.copytree(RELEASED / "model", tmp_path / "model") / MANIFEST
    names = FeatureNames(ego=("turn_signal",))
    Manifest.load(path).model_copy(update={"features": names}).save(path)
    with pytest.raises(InputError, match="feature turn_signal: upgrade"):
        Model(str(path.parent))
