import re
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from risk_tube_ros.cli import calibrate
from risk_tube_ros.cli.config_file import read_config
from risk_tube_ros.cli.main import COMMANDS
from risk_tube_ros.cli.options import parse
from risk_tube_ros.cli.run import Options
from risk_tube_ros.ros.wiring import CONFIG
from risk_tube_ros.settings import NODE_SETTINGS, TubeSettings, checked
from risk_tube_ros.support.errors import InputError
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
    vehicle = TubeSettings().model_dump(include={"braking", "reaction_time"})
    assert checked(kind, read_config(CONFIG / "risk_tube.yaml")) == checked(kind, vehicle)
    assert isinstance(checked(kind, read_config(CONFIG / "carla.yaml")), kind)


def test_the_reference_in_the_docs_is_current():
    assert (Path(__file__).parents[2] / "docs/settings.md").read_text() == reference()


@pytest.mark.parametrize("command", COMMANDS)
def test_each_commands_help_has_an_example_that_parses(command, capsys):
    kind = import_module(f"risk_tube_ros.cli.{command.replace('-', '_')}").Options
    with pytest.raises(SystemExit):
        parse(kind, f"risk-tube {command}", ["--help"])
    example = re.search(f"Example: risk-tube {command} (.*)", capsys.readouterr().out)[1]
    assert parse(kind, "", re.sub(r"--config \S+", "", example).split())
    assert set(kind.IGNORED) <= kind.model_fields.keys()


def test_a_setting_that_does_not_act_on_a_command_is_taken_but_not_listed(capsys):
    with pytest.raises(SystemExit):
        parse(calibrate.Options, "", ["--help"])
    text = capsys.readouterr().out
    assert "--camera-height" in text and "--hold" not in text
    assert parse(calibrate.Options, "", ["drive", "--hold", "1"]).hold == 1
