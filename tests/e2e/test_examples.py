"""The programs in examples/ run, with the real starter on a frame of the sample clip."""

import csv
import runpy
import sys
from pathlib import Path

import PIL.Image
import pytest

from limbwise import api
from tests.support.helpers import WALKER, read_frames

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run_example(monkeypatch):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")

    return run


@pytest.fixture(scope="module")
def picture(sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("examples") / "person.jpg"
    PIL.Image.fromarray(read_frames(sample, [107])[0]).save(path)
    return path


@pytest.mark.models
def test_the_attention_figure_names_its_keypoints(run_example, picture, tmp_path):
    run_example("attention_figure.py", picture, tmp_path / "layers.svg", "--box", *WALKER)
    assert "left knee" in (tmp_path / "layers.svg").read_text("utf-8").lower()


@pytest.mark.models
def test_the_attention_table_puts_the_knee_and_its_peak_on_the_walker(run_example, picture, tmp_path):
    run_example("attention_table.py", picture, tmp_path / "attention.csv", "--box", *WALKER)
    rows = csv.DictReader((tmp_path / "attention.csv").read_text("utf-8").splitlines())
    knee = next(row for row in rows if row["keypoint"] == "left_knee")
    left, top, right, bottom = WALKER
    for x, y in (("x", "y"), ("peak_x", "peak_y")):
        assert left < float(knee[x]) < right
        assert top < float(knee[y]) < bottom


@pytest.mark.models
def test_the_position_encodings_are_drawn_and_listed(run_example, tmp_path, capsys):
    run_example("position_encodings.py", tmp_path / "krope.pdf")
    assert (tmp_path / "krope.pdf").read_bytes().startswith(b"%PDF")
    alignments = dict(line.split() for line in capsys.readouterr().out.splitlines())
    assert -1 <= float(alignments["left_knee"]) <= 1


@pytest.mark.models
def test_a_clip_becomes_a_plot(run_example, sample, tmp_path, capsys):
    study = tmp_path / "study"
    run_example("clip_to_plot.py", sample.path, study, tmp_path / "walk.svg", "--frames", 107, 119, "--box", *WALKER)
    assert capsys.readouterr().out.startswith("Person 1: ")
    assert "Knee flexion" in (tmp_path / "walk.svg").read_text("utf-8")
    knee = api.open_project(study).poses().position.sel(keypoint="left_knee", individual="Person 1")
    left, top, right, bottom = WALKER
    x, y = knee.isel(time=0).values
    assert (len(knee.time), left < x < right, top < y < bottom) == (12, True, True)


def test_the_readme_lists_every_example():
    readme = (EXAMPLES / "README.md").read_text("utf-8")
    assert [path.name for path in EXAMPLES.glob("*.py") if path.name not in readme] == []
