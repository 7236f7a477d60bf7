"""A user's own ONNX network, as docs/own-model.md describes it."""

import json
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from scenes import STOPPED, drive

from risk_tube_ros.evaluation.runs import windows
from risk_tube_ros.prediction.model import Model
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.support.errors import InputError

MANUAL = Path(__file__).parents[2] / "docs/own-model.md"
STEPS, LOGITS = "float[N, 8, 1] steps", "float[N, 8] logits"
NEARNESS = "outside = Flatten(steps) logits = Neg(outside)"


def model_in(folder, takes=STEPS, gives=LOGITS, body=NEARNESS, **features):
    folder.mkdir(exist_ok=True)
    graph = f'<ir_version: 8, opset_import: ["": 17]> risk ({takes}) => ({gives}) {{ {body} }}'
    onnx.save(onnx.parser.parse_model(graph), folder / "network.onnx")
    manifest = {"format": 2, "features": features or {"steps": ["outside"]}}
    (folder / "model.json").write_text(json.dumps(manifest))
    return str(folder)


@pytest.fixture(scope="module")
def window():
    return list(windows(drive(STOPPED), TubeSettings(phantoms=False)))[20]


def test_a_network_with_only_logits_is_calibrated_and_keeps_the_promise(cli, generated, tmp_path):
    model, drives = ["--model", model_in(tmp_path / "mine")], sorted(generated.glob("train/*"))[:6]
    assert "is not calibrated" in cli("run", drives[0], *model, fails=True)
    cli("calibrate", *drives, *model)

    records = [json.loads(each) for each in cli("run", drives[0], *model).splitlines()]
    assert any(each["status"] == "ok" and each["tubes"] for each in records)
    cli("evaluate", *drives, *model, "-o", tmp_path / "report")
    figures = json.loads((tmp_path / "report.json").read_text())["overall"]
    assert min(figures[name]["value"] for name in ("coverage", "object_coverage")) >= 0.9
    assert figures["false_alarm_rate"]["value"] < 0.9


def test_a_network_that_is_exported_again_is_calibrated_again(cli, generated, tmp_path):
    model, drives = ["--model", model_in(tmp_path / "mine")], sorted(generated.glob("train/*"))[:4]
    cli("calibrate", *drives, *model, cwd=tmp_path)
    model_in(tmp_path / "mine", body="a = Flatten(steps) b = Sinh(a) logits = Neg(b)")
    assert "belongs to another model" in cli("run", drives[0], *model, fails=True)
    cli("calibrate", *drives, *model, cwd=tmp_path)
    assert '"status":"ok"' in cli("run", drives[0], *model)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"takes": "float[N, 8, 2] steps"}, r"must take some of .* steps \[\d+, 8, 1\]"),
        ({"takes": "float[20, 8, 1] steps"}, "for any number of objects"),
        ({"takes": "float[1, 8, 1] steps"}, "for any number of objects"),
        ({"takes": "float[N, 8] x", "body": "logits = Neg(x)"}, "must take some of objects"),
        ({"gives": "float[N, 8] y", "body": "y = Flatten(steps)"}, "must give logits.* gives y"),
        (
            {"gives": "float[N, 8, 1] logits", "body": "logits = Neg(steps)"},
            r"must give logits of the shape \[1, 8\].* gives logits \[1, 8, 1\]",
        ),
        ({"body": "logits = Squeeze(steps)"}, r"gives logits \[8\]"),
        (
            {
                "gives": f"{LOGITS}, float[N, 8] regions",
                "body": f"{NEARNESS} regions = Neg(logits)",
            },
            r"must give regions of the shape \[1, 8, 4\]",
        ),
        ({"steps": ["outsde"]}, "the feature outsde.* spelling"),
    ],
)
def test_a_network_that_does_not_fit_is_refused_when_loaded(tmp_path, mistake, message):
    with pytest.raises(InputError, match=message):
        Model(model_in(tmp_path, **mistake))


def test_weights_outside_the_hashed_file_are_refused(tmp_path):
    (tmp_path / "network.onnx.data").touch()
    with pytest.raises(InputError, match="external_data=False"):
        Model(model_in(tmp_path))


def test_logits_that_are_not_finite_stop_a_calibration(cli, generated, tmp_path):
    model = model_in(tmp_path, body="a = Flatten(steps) b = Sub(a, a) logits = Log(b)")
    assert "network.onnx is not finite" in cli("calibrate", generated, "--model", model, fails=True)


def test_standard_deviations_must_be_positive(tmp_path, window):
    four = "column = ReduceMax<axes = [1], keepdims = 0>(steps) zero = Sub(column, column) "
    four += "approach = Concat<axis = 1>(zero, zero, zero, zero)"
    model = model_in(tmp_path, gives=f"{LOGITS}, float[N, 4] approach", body=f"{NEARNESS} {four}")
    with pytest.raises(InputError, match="standard deviations in approach"):
        Model(model).predict(window)


@pytest.mark.parametrize(
    "features",
    [
        {"objects": [], "ego": [], "steps": ["time"]},  # which is the same for every object
        {"objects": ["speed"], "ego": ["speed"], "steps": ["time"]},
        {"objects": ["side"], "steps": ["side"]},
    ],
)
def test_any_choice_of_features_has_the_documented_shapes(tmp_path, window, features):
    model = Model(model_in(tmp_path, **features))
    inputs, count = window.inputs(model.manifest.features), len(window.now.tracks)
    assert inputs["ego"].shape == (1, 3, len(model.manifest.features.ego))
    assert inputs["steps"].shape == (count, 8, 1)
    assert np.array_equal(model.predict(window).logits, -inputs["steps"][..., 0])


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_manuals_example_learns_that_near_is_risky(generated, window, tmp_path, monkeypatch):
    (tmp_path / "drives").symlink_to(generated)
    monkeypatch.chdir(tmp_path)
    exec(re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[0], {})
    logits, outside = Model("mine").predict(window).logits, window.now.future.outside
    assert logits.flat[outside.argmin()] > logits.flat[outside.argmax()]
