import resource
import signal
from multiprocessing import get_context

import pytest
from pictures import scenery

from risk_tube_ros.drawing.video import CODECS, video_file
from risk_tube_ros.support.errors import InputError


def record(path):
    with video_file(path) as draw:
        for index in range(12):
            draw(index / 10, scenery(96, 48, index))


def record_within(path, limit):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    with pytest.raises(InputError, match="free space"):
        record(path)


@pytest.mark.parametrize("suffix", CODECS)
def test_a_disk_that_fills_at_any_point_leaves_the_earlier_video(tmp_path, suffix):
    record(path := tmp_path / f"tubes{suffix}")
    earlier = path.read_bytes()
    for limit in 0, len(earlier) // 2, len(earlier) - 1:
        child = get_context("fork").Process(target=record_within, args=(path, limit))
        child.start()
        child.join()
        assert child.exitcode == 0
        assert path.read_bytes() == earlier
    assert list(tmp_path.iterdir()) == [path]
