import pickle

import numpy as np
import pytest
from scenes import PARKED, Body, drive, real_tubes, run

from risk_tube_ros.conformal.online import OnlineState
from risk_tube_ros.conformal.state_store import StateStore
from risk_tube_ros.support.errors import InputError

ALWAYS = {1: np.ones(8, bool)}
NEXT_LANE = Body("car", 25 + 4.5j, 8)


def taught(pipeline, seconds=10, start=1000):
    """Feedback insists that the car in the next lane is a risk."""
    for frame in drive(NEXT_LANE, seconds=seconds, start=start):
        record = pipeline.process(frame).record()
        assert pipeline.calibrator.feedback(frame.stamp, ALWAYS)
    return record


def test_feedback_widens_the_tubes_until_they_cover(make_pipeline):
    assert run(make_pipeline(), drive(Body("car", 25 + 7j, 8), seconds=5))[-1]["tubes"] == []
    record = taught(make_pipeline(), seconds=90)
    assert (record["tubes"][0]["start"], record["tubes"][0]["end"]) == (0, 4)
    assert record["coverage_tracks"] == 1
    assert 0 < record["estimated_coverage"] < 1


def test_feedback_for_an_unknown_frame_is_refused(make_pipeline):
    assert not make_pipeline().calibrator.feedback(12.5, ALWAYS)


def test_hindsight_estimates_the_coverage_six_seconds_later(make_pipeline):
    records = run(make_pipeline(), drive(Body("car", 14 + 0j, 8), seconds=8))
    assert (records[55]["estimated_coverage"], records[55]["coverage_tracks"]) == (None, 0)
    assert (records[-1]["estimated_coverage"], records[-1]["coverage_tracks"]) == (1, 1)


def bytes_held(pipeline):
    """By the stages. The model and the cached functions are constant, and cannot be pickled."""
    stages = {**vars(pipeline), **vars(pipeline.calibrator)}
    constant = "model", "calibrator", "zones", "margins", "_monitors"
    return len(pickle.dumps([each for name, each in stages.items() if name not in constant]))


@pytest.mark.slow
def test_an_hour_without_risks_shrinks_no_tube_and_takes_no_memory(make_pipeline):
    pipeline, frames = make_pipeline(), drive(PARKED._replace(velocity=8), seconds=3600, rate=1)
    assert not any(map(real_tubes, run(pipeline, frames[:200])[10:]))
    size = bytes_held(pipeline)
    assert all(pipeline.process(frame).status for frame in frames[200:])
    assert pipeline.calibrator.thresholds.state == pipeline.calibrator.fresh_state
    assert bytes_held(pipeline) < 1.05 * size


def test_a_loop_keeps_what_was_learnt(make_pipeline):
    taught(pipeline := make_pipeline(), seconds=2)
    learnt = pipeline.calibrator.thresholds.state
    run(pipeline, drive(NEXT_LANE, seconds=1, start=0))
    assert pipeline.calibrator.thresholds.state == learnt != pipeline.calibrator.fresh_state
    assert not pipeline.calibrator.feedback(1001.9, ALWAYS)


def test_a_replay_never_changes_a_live_cameras_state(make_pipeline):
    store = StateStore((pipeline := make_pipeline()).calibrator, None, "front")
    store.follow(live=True)
    taught(pipeline, seconds=2)
    store.follow(live=False)
    saved = store.path.read_bytes()
    assert pipeline.calibrator.thresholds.state == pipeline.calibrator.fresh_state
    taught(pipeline, seconds=2, start=1002)
    store.save()
    assert store.path.read_bytes() == saved

    StateStore(restarted := make_pipeline().calibrator, None, "front").follow(live=True)
    assert restarted.thresholds.tracks == 1
    assert StateStore(make_pipeline().calibrator, None, "rear").path != store.path


def test_the_state_of_another_model_is_refused_and_left_alone(make_pipeline, tmp_path):
    pipeline, path = make_pipeline(), tmp_path / "state.json"
    pipeline.calibrator.fresh_state.model_copy(update={"model_hash": "other"}).save(path)
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"state\.json belongs to another model"):
        StateStore(pipeline.calibrator, path, "front")
    assert path.read_bytes() == before


def test_a_named_file_is_refused_to_a_second_node_under_any_of_its_names(make_pipeline, tmp_path):
    path, alias = tmp_path / "new" / "state.json", tmp_path / "alias.json"
    alias.symlink_to(path)
    first = StateStore((pipeline := make_pipeline()).calibrator, path, "front")
    taught(pipeline, seconds=1)
    first.save()
    for name in path, alias:
        with pytest.raises(InputError, match=f"{name.name} is in use by another node"):
            StateStore(make_pipeline().calibrator, name, "rear")


def test_replays_take_no_lock(make_pipeline):
    *replays, live = (StateStore(make_pipeline().calibrator, None, "front") for _ in range(3))
    for store in replays:
        store.follow(live=False)
    assert not live.path.parent.exists()
    live.follow(live=True)
    assert [store.keeping for store in (*replays, live)] == [False, False, True]


def test_a_second_live_node_learns_in_memory_and_later_takes_over_the_firsts_state(make_pipeline):
    pipelines = make_pipeline(), make_pipeline()
    first, second = (StateStore(each.calibrator, None, "front") for each in pipelines)
    for store, pipeline, seconds in zip((first, second), pipelines, (2, 1), strict=True):
        store.follow(live=True)
        taught(pipeline, seconds)
        store.follow(live=True)
    firsts, seconds = (each.calibrator.thresholds.state for each in pipelines)
    assert firsts != seconds != pipelines[1].calibrator.fresh_state
    first.save()
    with pytest.raises(OSError, match="in use by another node"):
        second.save()
    assert (first.keeping, second.keeping) == (True, False)

    first.follow(live=False)
    second.save()
    assert second.keeping
    assert pipelines[1].calibrator.thresholds.state == OnlineState.load(first.path) == firsts


def test_a_file_that_cannot_be_written_is_reported_and_does_not_stop_learning(
    make_pipeline, tmp_path
):
    (tmp_path / "file").touch()
    store = StateStore((pipeline := make_pipeline()).calibrator, tmp_path / "file/state.json", "")
    taught(pipeline, seconds=1)
    store.follow(live=True)
    with pytest.raises(FileExistsError):
        store.save()
    assert (store.keeping, pipeline.calibrator.thresholds.tracks) == (False, 1)
