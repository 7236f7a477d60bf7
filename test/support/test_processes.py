import os
from pathlib import Path

import pytest

from risk_tube_ros.support import processes
from risk_tube_ros.support.errors import InputError

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster():
    from distributed import LocalCluster

    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as each:
        yield each.scheduler_address


def test_a_cluster_gives_every_result_in_order_though_a_worker_dies(
    cluster, command, tmp_path, monkeypatch
):
    def square(number):
        if number == 3 and not (mark := Path("died")).exists():
            mark.touch()
            os._exit(1)
        return number**2

    monkeypatch.chdir(tmp_path)
    assert list(processes.in_parallel(square, range(6), "", cluster)) == [0, 1, 4, 9, 16, 25]
    assert (tmp_path / "died").exists()
    command("generate", "-o", "drives", "--drives", 10, "--cluster", cluster)
    assert len(list(tmp_path.glob("drives/*/*.npz"))) == 10


def test_a_wrong_address_is_refused_with_its_cure():
    with pytest.raises(InputError, match="no Dask scheduler answers"):
        list(processes.in_parallel(abs, [1], "", "nonsense://"))
