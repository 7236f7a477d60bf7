"""`risk-tube evaluate --predictions`, and the report."""

import json

import pytest

from risk_tube_ros.drives.generated import save_generated
from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.evaluation.runs import labelled_windows
from risk_tube_ros.simulation.generate import generated_drive

SHARED = "coverage", "object_coverage", "volume", "risk_precision", "risk_recall"


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    path = tmp_path_factory.mktemp("drive") / "street.npz"
    save_generated(generated_drive([900, 4]), path)
    return path


@pytest.fixture(scope="module")
def true_lines():
    """A line for each measured frame, with the true steps of every detected object."""
    lines = []
    for window, labels in labelled_windows(generated_drive([900, 4]), DriveSettings(), None, 0):
        seen = labels[labels.detected]
        pairs = zip(seen.boxes.tolist(), (2 * seen.steps).tolist(), strict=True)
        tubes = [{"box": box, "states": states} for box, states in pairs]
        lines.append({"stamp": round(window.now.stamp, 2), "tubes": tubes})
    return lines


@pytest.fixture
def evaluate(command, drive, tmp_path):
    """Gives the figures, the page and the printed text; of the model, if there are no lines."""

    def call(lines=None):
        (path := tmp_path / "mine.jsonl").write_text("\n".join(map(json.dumps, lines or [])))
        given = ["--predictions", path] if lines else []
        text = command("evaluate", drive, *given, "-o", tmp_path / "report")
        summary = json.loads((tmp_path / "report.json").read_text())
        return summary, (tmp_path / "report.html").read_text(), text

    return call


def values(summary, names=SHARED):
    return {name: summary["overall"][name]["value"] for name in names}


def test_the_output_of_run_scores_as_the_model_does(cli, drive, evaluate):
    own, _, _ = evaluate()
    given, _, _ = evaluate([json.loads(each) for each in cli("run", drive, "--all").splitlines()])
    assert values(own)["coverage"] > 0
    assert values(given) == values(own)
    assert values(given["constant_velocity"], SHARED[:3]) == values(
        own["constant_velocity"], SHARED[:3]
    )
    assert given["notes"] == []


def test_the_truth_scores_perfectly_in_any_order(evaluate, true_lines):
    summary, page, _ = evaluate(true_lines[::-1])
    assert values(summary) == pytest.approx(dict.fromkeys(SHARED, 1), abs=0.01)
    assert summary["notes"] == [] and "There were none" in page


def test_a_missing_line_is_a_miss_and_every_form_of_the_report_says_so(evaluate, true_lines):
    summary, page, text = evaluate(true_lines[::2])
    missing = len(true_lines) // 2
    warning = f"Warning: {missing} of the {len(true_lines)} measured frames have no line"
    assert values(summary)["coverage"] == pytest.approx(0.5, abs=0.05)
    assert summary["predictions"]["missing_frames"] == missing
    assert warning in summary["notes"][0] and warning in page and warning in text
    assert "data:image/jpeg" in page


def test_stray_and_repeated_lines_are_left_out_and_counted(evaluate, true_lines):
    clear = [{"stamp": each["stamp"], "tubes": []} for each in true_lines]
    summary, _, text = evaluate([{"stamp": -5, "tubes": []}, *true_lines, *clear])
    assert values(summary)["coverage"] == 1
    assert "such as line 1 of" in text
    assert f"Left out {len(clear)} lines for frames that had one already" in text


def test_tubes_on_no_object_cost_volume_and_are_reported(evaluate, true_lines):
    astray = [{"box": [0, 0, 3, 3], "start": 0, "end": 4}]
    summary, _, text = evaluate([each | {"tubes": astray} for each in true_lines])
    assert values(summary)["coverage"] == values(summary)["risk_precision"] == 0
    assert values(summary)["volume"] > 0
    assert f"only 0 of {len(true_lines)} tubes lie on a labelled object" in text


def test_stamps_on_another_clock_are_refused(evaluate, true_lines):
    with pytest.raises(SystemExit, match=r"stamps in .*mine\.jsonl fit no frame of .*street"):
        evaluate([each | {"stamp": each["stamp"] + 1e6} for each in true_lines])


def test_the_report_defines_its_metrics_and_shows_constant_velocity(evaluate):
    summary, page, text = evaluate()
    assert {name.rstrip("0123456789") for name in summary["overall"]} == {
        name.removesuffix("N") for name in summary["definitions"]
    }
    for form in page, " ".join(text.split()):
        assert summary["definitions"]["object_coverage"] in form
    baseline = values(summary["constant_velocity"], ["volume"])["volume"]
    assert f'<td class="baseline">{baseline:.2f}' in page
    assert f"volume {values(summary)['volume']:.2f} {baseline:.2f}" in " ".join(text.split())
