import pytest

from risk_tube_ros.conformal.online import OnlineState
from risk_tube_ros.support.errors import InputError, missing_module
from risk_tube_ros.support.files import replacing


def test_an_interrupted_write_leaves_the_old_file_and_no_litter(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "out") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "old")]


@pytest.mark.parametrize(
    ("text", "words"),
    [('{"format": 99}', "newer release"), ('{"format": 1, "mod', "damaged"), ("[]", "damaged")],
)
def test_a_newer_or_damaged_file_is_refused_by_name(tmp_path, text, words):
    (tmp_path / "state.json").write_text(text)
    with pytest.raises(InputError, match=rf"state\.json .*{words}"):
        OnlineState.load(tmp_path / "state.json")


def test_a_missing_module_names_the_interpreter_and_the_cure():
    assert "python" in missing_module("onnxruntime") and "[cpu]" in missing_module("onnxruntime")
    assert "ln -s risk_tube_ros/risk_tube_msgs" in missing_module("risk_tube_msgs.msg")
