import io
import os
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings

from risk_tube_ros.cli.main import main
from risk_tube_ros.prediction.model import Model
from risk_tube_ros.ros.wiring import isolate
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.tubes.pipeline import Pipeline

isolate()
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Live nodes, real drives and training are slow."""
    for item in items:
        if {"link", "data", "command"} & set(item.fixturenames):
            item.add_marker("slow")


@pytest.fixture(autouse=True)
def private_state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(scope="session")
def data():
    if not (folder := os.environ.get("RISK_TUBE_DATA")):
        pytest.skip("set RISK_TUBE_DATA to the folder of real drives")
    return Path(folder)


@pytest.fixture(scope="session")
def make_pipeline():
    model = Model("kinematic")
    return lambda **values: Pipeline(TubeSettings(**values), model)


@pytest.fixture(scope="session")
def cli():
    """Runs `risk-tube`. A failure must be one line, with no traceback."""

    def call(*arguments, fails=False, **options):
        command = [sys.executable, "-m", "risk_tube_ros.cli.main", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
        assert (done.returncode != 0) == fails, done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr.splitlines()[-1] if fails else done.stdout

    return call


@pytest.fixture(scope="session")
def command():
    """Runs `risk-tube` in this process, which spares each command the import of torch."""

    def call(*arguments):
        with (
            patch.object(sys, "argv", ["risk-tube", *map(str, arguments)]),
            redirect_stdout(io.StringIO()) as printed,
        ):
            main()
        return printed.getvalue()

    return call


@pytest.fixture(scope="session")
def generated(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated") / "drives"
    cli("generate", "-o", folder, "--drives", 20, "--seed", 900)
    return folder


@pytest.fixture
def link():
    from live import linked

    with linked() as each:
        yield each


@pytest.fixture
def tubes(link):
    from risk_tube_msgs.msg import RiskTubeArray

    return link.collect("risk_tubes", RiskTubeArray)
