import json
import shutil

from layouts import write
from scenes import CROSSING, STOPPED, bag_of, drive
from track_files import track_rows, write_csv

from risk_tube_ros.drives.fingerprints import fingerprints
from risk_tube_ros.drives.sources import find_drives
from risk_tube_ros.drives.usage import (
    TRAINING_RECORD,
    fitted_to,
    record_fitting,
    training_drives,
    unseen_drives,
)


def folder_of(path, count, first=0):
    for number in range(first, first + count):
        write(path / f"{number}.csv", f"drive {number}")
    return path


def test_a_drive_is_known_under_another_name_and_by_its_parts(tmp_path):
    bag, other = (bag_of(tmp_path / body.label, drive(body)) for body in (CROSSING, STOPPED))
    copy = shutil.copytree(bag, tmp_path / "copy")
    assert fingerprints(bag) == fingerprints(copy) == fingerprints(next(bag.glob("*.mcap")))
    assert fingerprints(bag).isdisjoint(fingerprints(other))


def test_a_kitti_sequence_is_the_same_under_each_detector(tmp_path):
    for number in "0001", "0002":
        for folder in "calib", "label_02", "det/a/Car", "det/b/Car":
            write(tmp_path / folder / f"{number}.txt", folder + number)
    a, b = (list(map(fingerprints, find_drives([tmp_path / "det" / n], "test"))) for n in "ab")
    assert a == b and a[0] != a[1]


def test_a_large_folder_without_a_split_is_split_for_all_three_commands(tmp_path):
    paths = find_drives([folder := folder_of(tmp_path / "set", 30)], "test")
    train, record = training_drives([folder], None)
    calibration = unseen_drives(paths, {"a": record.trained, "b": record.test}, "")
    fitted = set().union(*map(fingerprints, calibration.paths))
    test = unseen_drives(paths, {"a": record.trained, "c": fitted}, "")
    assert [len(each.paths) for each in (train, calibration, test)] == [18, 6, 6]
    assert sorted(train.paths + calibration.paths + test.paths) == sorted(paths)


def test_small_folders_named_drives_and_a_users_own_split_are_trained_on_whole(tmp_path):
    own = folder_of(tmp_path / "own/train", 30)
    folder_of(tmp_path / "own/test", 5, first=30)
    small, files = folder_of(tmp_path / "small", 19), list(own.iterdir())
    for inputs, count in ([small], 19), (files, 30), ([own], 30), ([own.parent], 30):
        choice, record = training_drives(inputs, None)
        assert (len(choice.paths), len(record.trained), choice.notes) == (count, count, [])


def test_a_fine_tuned_model_has_seen_its_parents_drives(tmp_path):
    _, record = training_drives([folder_of(tmp_path / "first", 3)], None)
    record.save(tmp_path / TRAINING_RECORD)
    _, tuned = training_drives([folder_of(tmp_path / "second", 2, first=3)], tmp_path)
    assert len(tuned.trained) == 5 and set(record.trained) < set(tuned.trained)


def test_a_record_does_not_outlive_its_file(tmp_path):
    write(file := tmp_path / "calibration.json", "one")
    record_fitting(file, {"recorded": ["a"]})
    assert fitted_to(file) == {"recorded": ("a",)}
    write(file, "another")
    assert fitted_to(file) == {}


def test_the_commands_keep_to_their_own_drives_or_say_that_they_cannot(command, tmp_path):
    folder, model, report = tmp_path / "set", tmp_path / "model", tmp_path / "report.json"
    for number in range(20):
        people = [CROSSING._replace(start=complex(25 + 5 * n + number / 9, -5)) for n in range(4)]
        write_csv(folder / f"{number}.csv", track_rows(*people, seconds=6, rate=5))
    start = "--start-from", "kinematic", "--epochs", 1
    assert "Held out 4 drives" in command("train", folder, "-o", model, *start)
    assert "Left out 12 of the drives" in command("calibrate", folder, "--model", model)
    assert "Left out 4 of" in command("evaluate", folder, "--model", model, "-o", report)
    summary = json.loads(report.read_text())
    assert (summary["drives"], summary["seen_before"]) == (4, False)

    seen = shutil.copy(training_drives([folder], None)[0].paths[0], tmp_path / "renamed.csv")
    printed = command("evaluate", seen, "--model", model, "-o", report, "--vehicle-width", 1)
    assert "Warning: the model was trained on every drive" in printed
    assert "renamed.csv: the ego is 1.8 m wide" in printed
    assert json.loads(report.read_text())["seen_before"]
