"""The manual's commands run, from a folder that `models fetch` made and with the network shut off."""

import os
import re
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

import huggingface_hub.constants
import numpy as np
import PIL.Image
import pytest
import torch
import typer
import yaml

from limbwise import __version__, offline
from limbwise.app.cli.commands import window
from limbwise.app.cli.main import app
from limbwise.app.jobs.inference import model_cache
from limbwise.app.jobs.library import sample_clip as sample_job
from limbwise.app.library import project_models
from limbwise.core.model_header import STARTER_FOLDER
from limbwise.io.formats.opensim import format_trc
from limbwise.store.db import backups
from limbwise.store.project import Project
from limbwise.video.source import open_source
from limbwise.video.writer import mp4_writer
from tests.models.test_keypoint_models import small_vitpose
from tests.support.goldens import build_authors_state
from tests.support.helpers import CLIPS, finish, read_all_files, read_frames, run_cli, shared_data
from tests.support.synthetic_walker import make_walker, propose_walk

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("limbwise/resources/*/README.md")]
COMMANDS = typer.main.get_command(app).commands
SHORTER = {
    "annotate": "--frames 107:109",
    "train": "--steps 1 --batch 2 --holdout none",
    "learn": "--steps 3",
    "--frames 30:90": "--frames 30:32",
}
"""What is added to an example that holds these words, so that it is quick."""


def examples(page, program="limbwise"):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text("utf-8").replace("\\\n", ""), re.DOTALL)
    lines = [shlex.split(line, comments=True) for block in blocks for line in block.splitlines()]
    return [line for line in lines if line[:1] == [program]]


@pytest.fixture(scope="module")
def files(sample, tmp_path_factory):
    """All that the examples name."""
    folder = tmp_path_factory.mktemp("manual")
    (work := folder / "work" / "videos").mkdir(parents=True)
    assert run_cli("models", "fetch", folder / "models") == 0
    small_vitpose(folder / "models" / "vitpose-base-simple")
    work, (picture,) = work.parent, read_frames(sample, [107])
    shutil.copy(sample.path, work / "walk.mp4")
    for name in ("runner", "a", "b"):
        PIL.Image.fromarray(picture[480:960, 800:1160]).save(work / f"{name}.jpg")
    with mp4_writer(work / "clip.mp4", (360, 480), 30) as write:
        write(picture[480:960, 800:1160])
    with Project(work / "study", writable=True) as project:
        for number, clip in enumerate(("h264_bframes.mp4", "h264_long_gop.mp4", "h264_open_gop.mp4"), 1):
            video = project.videos.add(
                finish(open_source(shutil.copy(CLIPS / clip, work / f"videos/visit-{number}.mp4")))
            )
            track = project.people.track(project.people.new_track(video.id))
            propose_walk(project, track)
            project.people.rename(track, f"P-01{3 + number}")
            project.pose_edits("A").accept([track], range(3))
        for copy in ("baseline", "htpe", "study/models/fine-tuned-1"):
            shutil.copytree(STARTER_FOLDER, work / copy)
        project_models.activate_model(project, project_models.list_models(project.folder)[0])
    backups.make_backup(project.folder)
    assert run_cli("export", project.folder, folder / "set", "--images") == 0
    for name in ("a", "b"):
        assert run_cli("export", project.folder, work / f"{name}.json") == 0
    shutil.copytree(folder / "set/images", work / "images")
    for name in ("coco", "truth", "results"):
        shutil.copy(folder / "set/annotations/person_keypoints_default.json", work / f"{name}.json")
    for name in ("before", "after"):
        (work / f"{name}.trc").write_text(format_trc(name, make_walker()).replace("LHip", "L_GT"))
    (work / "roster.csv").write_text("name,left_leg\nP-020,below\n")
    np.savez(work / "joints.npz", keypoints=np.random.default_rng(0).random((3, 17, 2)) * 99, size=[99, 99], fps=30)
    if (goldens := ROOT.parent / "shared/data/htpe").exists():
        torch.save({"state_dict": build_authors_state("T", goldens)}, work / "best_AP_epoch_290.pth")
    model_cache._cache_on.cache_clear()  # So that the examples must load the models from that folder.
    yield folder
    shutil.rmtree(folder)


@pytest.mark.models
@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page) and page.name != "README.md"], ids=lambda p: p.name
)
def test_each_example_runs_without_a_network(files, page, tmp_path, monkeypatch):
    monkeypatch.chdir(work := shutil.copytree(files / "work", tmp_path / "work"))
    monkeypatch.setenv(offline.VARIABLE, str(files / "models"))
    for name in ("HOME", "XDG_DATA_HOME", "APPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "no cache"))
    monkeypatch.setattr(sample_job, "_cache_folder", lambda: tmp_path / "no cache")
    monkeypatch.setattr(window, "DEMO_FRAMES", range(107, 108))
    reached = []
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: reached.append(address))
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_, **__: reached.append(host))
    for _, *arguments in examples(page):
        more = [word for words, added in SHORTER.items() if words in " ".join(arguments) for word in added.split()]
        if "best_AP_epoch_290.pth" in arguments:
            shared_data("htpe")
        if arguments[0] == "predict":
            with Project(work / "clinic", writable=True) as project:  # So short a run may not earn its place.
                project_models.activate_model(project, project_models.list_models(project.folder)[0])
        assert run_cli(*arguments, *more) == 0, arguments
    assert reached == []
    for name, data in read_all_files(work).items():
        assert not (name.endswith(".safetensors") and os.fsencode(tmp_path.name) in data), name
    shutil.rmtree(work)


def test_every_command_has_an_example_and_every_option_is_described():
    shown = {line[1] for page in PAGES if page.parent.name == "docs" for line in examples(page)}
    assert COMMANDS.keys() - shown == {"open"}
    assert {line[1] for line in examples(ROOT / "README.md")} <= shown
    options = {
        option
        for one in (*COMMANDS.values(), *COMMANDS["models"].commands.values())
        for parameter in one.params
        for option in (*parameter.opts, *parameter.secondary_opts)
        if option.startswith("--")
    }
    assert set(re.findall(r"--[a-z][a-z-]*", (ROOT / "docs/commands.md").read_text("utf-8"))) - {"--help"} == options


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_every_make_target_and_module_that_is_named_is_there():
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    for target in set(re.findall(r"(?m)(?:`|^)make (\w+)(?=`| +#| DATA|$)", text)):
        assert subprocess.run(["make", "--dry-run", target], cwd=ROOT, capture_output=True).returncode == 0, target
    modules = set(re.findall(r"python -m ((?:benchmarks|scripts)(?:\.\w+)+)", text))
    assert all((ROOT / f"{module.replace('.', '/')}.py").is_file() for module in modules)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_the_citation_is_of_this_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_bytes())["version"] == __version__
