import re
from importlib import import_module
from pathlib import Path

import pytest
import rclpy
import yaml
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


@pytest.mark.parametrize("text", ["", "planner:\n  ros__parameters: {x: 2}"])
def test_a_config_that_would_change_nothing_is_refused(tmp_path, text):
    (tmp_path / "car.yaml").write_text(text)
    with pytest.raises(InputError, match="no settings for our nodes"):
        read_config(tmp_path / "car.yaml")


def sections(*pairs):
    return "".join(f"'{name}': {{ros__parameters: {{{values}}}}}\n" for name, values in pairs)


def read(tmp_path, text):
    (tmp_path / "car.yaml").write_text(text)
    return read_config(tmp_path / "car.yaml")


LOW, HIGH = "camera_height: 1", "camera_height: 2"
NAMES = "/robot/risk_tube_node robot/risk_tube_node /**/risk_tube_node /*/risk_tube_node".split()
WILDCARDS = "/robot/** /robot/* /*/* /**".split()


@pytest.mark.parametrize("name", [*NAMES, *WILDCARDS, "/robot/front_risk", "/**/front_risk"])
def test_a_section_in_a_namespace_counts_beside_a_wildcard(tmp_path, name):
    text = sections(("/**", f"{LOW}, hold: 1"), (name, HIGH), ("/other/**", "x: 1"))
    assert read(tmp_path, text) == {"camera_height": 2, "hold": 1}


@pytest.mark.parametrize(
    "text",
    [
        sections(("/robot/risk_tube_node", LOW), ("/**", HIGH)),
        sections(("/robot/**", LOW), ("/**/risk_tube_node", HIGH)),
        sections(("/**/risk_tube_node", LOW), ("/robot/*", HIGH)),
        sections(("/**", LOW), ("/robot/risk_tube_node", HIGH), ("/**", "camera_height: 3")),
        sections(("/robot/risk_tube_node/**", LOW), ("/robot/risk_tube_node", HIGH)),
        sections(("/**", LOW)) + "robot:\n  " + sections(("risk_tube_node", HIGH)),
    ],
)
def test_precedence_is_that_of_a_real_node(tmp_path, text):
    values, context = read(tmp_path, text), rclpy.Context()
    rclpy.init(args=["--ros-args", "--params-file", str(tmp_path / "car.yaml")], context=context)
    node = rclpy.create_node("risk_tube_node", namespace="robot", context=context)
    real = node.declare_parameter("camera_height", 0).value
    node.destroy_node()
    context.shutdown()
    assert values == {"camera_height": real} == {"camera_height": 2}


@pytest.mark.parametrize("name", ["/robot/risk_tube_node", "/robot/front"])
def test_a_dump_of_all_nodes_gives_their_settings(tmp_path, caplog, name):
    own = {"use_sim_time": False, "start_type_description_service": True}
    own["qos_overrides"] = {"/parameter_events": {"publisher": {"depth": 1000}}}
    nodes = {f"/robot/{node}": kind() for node, kind in NODE_SETTINGS.items()}
    nodes[name] = nodes.pop("/robot/risk_tube_node").model_copy(update={"braking": 4.0})
    dump = {node: {"ros__parameters": {**dict(each), **own}} for node, each in nodes.items()}
    assert checked(type(nodes[name]), read(tmp_path, yaml.safe_dump(dump))) == nodes[name]
    assert ("/robot/front" in caplog.text) == (name == "/robot/front") == bool(caplog.text)


@pytest.mark.parametrize("other", [LOW, "hold: 1"])
@pytest.mark.parametrize("name", ["/{}/risk_tube_node", "/{}/**", "/{}_risk"])
def test_instances_that_disagree_are_refused(tmp_path, name, other):
    front, rear = name.format("front"), name.format("rear")
    assert read(tmp_path, sections((front, HIGH), (rear, HIGH))) == {"camera_height": 2}
    with pytest.raises(InputError, match=r"/front.* and /rear.* disagree on camera_height"):
        read(tmp_path, sections((front, HIGH), (rear, other)))


def test_a_setting_comes_from_the_node_that_uses_it(tmp_path, caplog):
    text = sections(
        ("/**", "provider: auto"),
        ("detector_node", "provider: cpu"),
        ("risk_tube_node", "braking: 4"),
        ("speed_governor_node", "braking: 3"),
    )
    assert read(tmp_path, text) == {"provider": "cpu", "braking": 4}
    (warning,) = caplog.messages
    assert "braking of /speed_governor_node is left out" in warning


@pytest.mark.parametrize("values", [LOW, f"{LOW}, framerate: 30"])
def test_a_section_with_our_settings_is_never_left_out_in_silence(tmp_path, caplog, values):
    text = sections(("risk_tube_node", HIGH), ("/robot/camera", values))
    assert read(tmp_path, text) == {"camera_height": 2}
    assert "camera_height of /robot/camera is left out" in caplog.text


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
