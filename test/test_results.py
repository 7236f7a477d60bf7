"""`make results`, on a page and modules of the test's own, and then the real page's blocks."""

import re
from importlib import import_module
from math import nan

import pytest

from benchmarks.results import BLOCK, PAGE, ROOT, commands_in, update
from benchmarks.tables import print_table, with_interval
from risk_tube_ros.support.errors import InputError

MODULES = {
    "__init__": "",
    "echo": "import sys; print('progress', file=sys.stderr); print(*sys.argv[1:], sep='|')",
    "other": "print('other')",
    "broken": "print('half a table'); raise SystemExit(1)",
    "silent": "",
    "peek": "print('saved' if '\\nnew\\n' in open('docs/results.md').read() else 'unsaved')",
}


def block(command, body="old"):
    return f"<!-- benchmarks.{command} -->\n\n{body}\n\n<!-- end -->\n"


@pytest.fixture
def page(tmp_path):
    for folder in "benchmarks", "docs":
        (tmp_path / folder).mkdir()
    for name, code in MODULES.items():
        (tmp_path / "benchmarks" / f"{name}.py").write_text(code)
    return tmp_path / PAGE


def test_each_block_gets_what_its_module_prints_and_the_prose_stays(page, tmp_path):
    def text(*bodies):
        return f"Before\n{block(command, bodies[0])}Between\n{block('other', bodies[1])}After\n"

    command = r"echo 'at 2°' '\1'"
    page.write_text(text("old", "older\n\nstill"))
    for _ in range(2):
        update(tmp_path)
        assert page.read_text() == text(r"at 2°|\1", "other")


def test_only_the_named_modules_run(page, tmp_path):
    page.write_text(block("echo a") + block("other") + block("echo b"))
    update(tmp_path, ["echo"])
    assert page.read_text() == block("echo a", "a") + block("other") + block("echo b", "b")
    with pytest.raises(InputError, match="no block 'ecco': name some of echo, other"):
        update(tmp_path, ["ecco"])


def test_the_page_is_saved_after_each_block(page, tmp_path):
    page.write_text(block("echo new") + block("peek"))
    update(tmp_path)
    assert page.read_text() == block("echo new", "new") + block("peek", "saved")


def test_data_is_found_from_where_the_command_was_started(page, tmp_path, monkeypatch):
    (drives := tmp_path / "docs/my data/drives").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "docs")
    monkeypatch.setenv("SOME_DATA", "my data")
    page.write_text(block("echo $SOME_DATA/drives"))
    update(tmp_path)
    assert page.read_text() == block("echo $SOME_DATA/drives", drives)


@pytest.mark.parametrize(
    ("value", "said"), [("", r"\$SOME_DATA is not set"), ("nowhere", "no .*nowhere/drives")]
)
def test_a_block_without_its_data_stays_and_says_so(
    page, tmp_path, monkeypatch, capsys, value, said
):
    monkeypatch.setenv("SOME_DATA", value)
    page.write_text(block("echo $SOME_DATA/drives") + block("other"))
    update(tmp_path)
    assert page.read_text() == block("echo $SOME_DATA/drives") + block("other", "other")
    assert re.search(said, capsys.readouterr().out)


@pytest.mark.parametrize("name", ["broken", "silent", "absent"])
def test_a_failure_keeps_its_table_and_is_raised_after_the_others(page, tmp_path, name):
    page.write_text(block(name) + block("other"))
    with pytest.raises(InputError, match=f"failed.*benchmarks.{name}"):
        update(tmp_path)
    assert page.read_text() == block(name) + block("other", "other")


def test_a_block_without_an_end_does_not_swallow_the_prose():
    with pytest.raises(InputError, match=r"benchmarks\.echo -->` is not part of a block"):
        commands_in("<!-- benchmarks.echo -->\nProse\n" + block("other"))


def test_a_table_is_markdown_and_shows_no_figure_that_is_missing(capsys):
    cells = with_interval(0.5, 0.25, 0.75), with_interval(1, nan, nan, 1), with_interval(*[nan] * 3)
    print_table("abc", [cells])
    assert capsys.readouterr().out == (
        "| a | b | c |\n|---|---|---|\n| 0.50 (0.25-0.75) | 1.0 | - |\n\n"
    )


@pytest.mark.slow
@pytest.mark.parametrize("command", commands_in((ROOT / PAGE).read_text("utf-8")))
def test_each_block_of_the_real_page_names_a_module_that_imports(command):
    assert callable(import_module(command.split()[0]).main)


def test_no_table_of_the_real_page_is_written_by_hand():
    sections = BLOCK.sub("", (ROOT / PAGE).read_text("utf-8")).split("\n## ")
    assert {each.partition("\n")[0] for each in sections if "\n|" in each} == set()
