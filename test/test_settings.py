from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from risk_tube_ros.cli.config_file import read_config
from risk_tube_ros.cli.options import parse
from risk_tube_ros.cli.run import Options
from risk_tube_ros.conformal.online import OnlineState
from risk_tube_ros.ros.wiring import CONFIG
from risk_tube_ros.settings import NODE_SETTINGS, checked
from risk_tube_ros.support.errors import InputError, missing_module
from risk_tube_ros.support.files import replacing
from tools.reference import reference

ROS_FILE = """
/front:
  risk_tube_node:
    ros__parameters: {camera_height: 2}
planner:
  ros__parameters: {x: 1}
"""


@pytest.mark.parametrize(
    "text",
    ["camera_height: 2", "\ufeff\r\nCamera-Height: '2.0'\r\n\r\nprovider: CPU\r\n", ROS_FILE],
)
def test_settings_as_people_save_them(tmp_path, text):
    (tmp_path / "car.yaml").write_bytes(text.encode())
    arguments = ["drive", "--config", str(tmp_path / "car.yaml")]
    assert parse(Options, "", arguments).camera_height == 2
    assert parse(Options, "", [*arguments, "--camera-height", "3"]).camera_height == 3


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--camera-hieght", "2"], "'camera_hieght': did you mean 'camera_height'"),
        (["--coverage", "90"], "coverage is '90'.*0.99"),
        (["--speed", "nan"], "speed is 'nan'"),
        (["--config", "nowhere.yaml"], "no file nowhere.yaml"),
    ],
)
def test_a_bad_setting_is_named(arguments, words):
    with pytest.raises(InputError, match=words):
        parse(Options, "", ["drive", *arguments])


@pytest.mark.parametrize("text", ["", "front_risk:\n  ros__parameters: {camera_height: 2}"])
def test_a_config_that_would_change_nothing_is_refused(tmp_path, text):
    (tmp_path / "car.yaml").write_text(text)
    with pytest.raises(InputError, match="no settings for our nodes"):
        read_config(tmp_path / "car.yaml")


@given(st.text("camer_hight: [{-\n'1&*!", max_size=25))
def test_any_config_is_read_or_refused_in_one_line(tmp_path, text):
    (tmp_path / "any.yaml").write_text(text)
    try:
        assert parse(Options, "", ["drive", "--config", str(tmp_path / "any.yaml")]).input == Path(
            "drive"
        )
    except InputError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("kind", NODE_SETTINGS.values())
def test_the_shipped_parameter_files_suit_every_node(kind):
    assert checked(kind, read_config(CONFIG / "risk_tube.yaml")) == kind()
    assert isinstance(checked(kind, read_config(CONFIG / "carla.yaml")), kind)


def test_the_reference_in_the_docs_is_current():
    assert (Path(__file__).parents[1] / "docs/settings.md").read_text() == reference()


def test_an_interrupted_write_leaves_the_old_file_and_no_litter(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "out") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "old")]


@pytest.mark.parametrize(
    ("text", "words"),
    [('{"format": 2}', "newer release"), ('{"format": 1, "mod', "damaged"), ("[]", "damaged")],
)
def test_a_newer_or_damaged_file_is_refused_by_name(tmp_path, text, words):
    (tmp_path / "state.json").write_text(text)
    with pytest.raises(InputError, match=rf"state\.json .*{words}"):
        OnlineState.load(tmp_path / "state.json")


def test_a_missing_module_names_the_interpreter_and_the_cure():
    assert "python" in missing_module("onnxruntime") and "[cpu]" in missing_module("onnxruntime")
    assert "ln -s risk_tube_ros/risk_tube_msgs" in missing_module("risk_tube_msgs.msg")
