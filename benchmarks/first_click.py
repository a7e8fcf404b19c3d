"""The first click on a mask in a frame, beside the first release's: python -m benchmarks.first_click

It times, in processor seconds, the job that the window's worker runs for a click, once the models are loaded.
"""

import json
import statistics
import tempfile
from pathlib import Path

from benchmarks.measuring import format_numbers, print_table
from benchmarks.release import REPOSITORY, run_python, unpack_release
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.library.sample_clip import open_sample

_RELEASE_JOBS = """
from limbwise.annotation.labels import Click, Prompt
from limbwise.app.cli.terminal import run
from limbwise.app.jobs.messages import Choice, Segment, Target
from limbwise.app.jobs.segment import segment
from limbwise.app.jobs.toolbox import Toolbox
toolbox, target = Toolbox(), Target(project, 1, Choice())
def look(frame): pass
def click(frame, prompt): run(segment(Segment(target, 1, frame, "body", prompt), toolbox))
"""
_OUR_JOBS = """
from limbwise.app.cli.terminal import run_job
from limbwise.app.jobs.runtime.settings import ModelSettings, VideoTarget
from limbwise.app.jobs.tracking.requests import PrepareRequest, SegmentRequest
from limbwise.core.labels import Click, Prompt
target = VideoTarget(project, 1, ModelSettings())
def look(frame): run_job(PrepareRequest(target, frame, 1, expects_click=True).start())
def click(frame, prompt): run_job(SegmentRequest(target, 1, frame, "body", prompt).start())
"""
_SCRIPT = """
import json, pathlib, sys, time
from limbwise.app.cli.main import run_command
project = pathlib.Path(sys.argv[2], "project")
options = "--frames", "107:111", "--box", "908,520,1046,934", "--project", str(project)
assert not run_command(["annotate", sys.argv[1], *options, "--out", str(project.with_name("labels.json"))])
{jobs}
seconds = []
for frame in range(107, 111):
    start = time.process_time()
    look(frame)
    clicked = time.process_time()
    click(frame, Prompt(None, (Click(950, 660),)))
    seconds.append((clicked - start, time.process_time() - clicked))
project.with_name("seconds.json").write_text(json.dumps(seconds[1:]))  # The first loaded the models.
"""


def time_clicks(package_folder: Path, jobs: str, video: Path) -> tuple[float, float]:
    """Return the median seconds before a click, and after it."""
    with tempfile.TemporaryDirectory() as folder:
        run_python(package_folder, _SCRIPT.format(jobs=jobs), str(video), folder)
        before, after = zip(*json.loads(Path(folder, "seconds.json").read_text()), strict=True)
    return statistics.median(before), statistics.median(after)


def main() -> None:
    video = run_job(open_sample()).path
    with tempfile.TemporaryDirectory() as folder:
        release = time_clicks(unpack_release(Path(folder)), _RELEASE_JOBS, video)
    ours = time_clicks(REPOSITORY, _OUR_JOBS, video)
    rows = [
        [name, *format_numbers((*seconds, seconds[1] / release[1]), 2)]
        for name, seconds in (("The release", release), ("Now", ours))
    ]
    print_table("Processor seconds", ["", "While the user looks", "From the click to the answer", "Ratio"], rows)


if __name__ == "__main__":
    main()
