"""What every request and every job's driver must do."""

import subprocess
import sys

import pytest

from limbwise.app.jobs.runtime.steps import JobSteps

IMPORT_ALL_REQUESTS = """
import importlib, pathlib, sys
import limbwise.app.jobs as jobs
for file in pathlib.Path(jobs.__file__).parent.glob("*/requests.py"):
    importlib.import_module(f"limbwise.app.jobs.{file.parent.name}.requests")
print(*sys.modules)
"""


def test_importing_requests_loads_no_job_and_no_torch():
    modules = subprocess.check_output([sys.executable, "-c", IMPORT_ALL_REQUESTS], text=True).split()
    assert "limbwise.app.jobs.tracking.requests" in modules
    assert "torch" not in modules
    in_packages = [name.split(".")[3:] for name in modules if name.startswith("limbwise.app.jobs.")]
    assert [name for name in in_packages if name[0] != "runtime" and name[1:] not in ([], ["requests"])] == []


def count_to_two(log):
    try:
        yield 1
        yield 2
        return "done"
    finally:
        log.append("closed")


def test_job_steps_keep_the_result():
    with JobSteps(count_to_two([])) as steps:
        assert list(steps) == [1, 2]
    assert steps.result == "done"


def test_leaving_job_steps_early_cancels_the_job():
    log = []
    job = count_to_two(log)
    with JobSteps(job) as steps:
        events = iter(steps)
        next(events)
        assert log == []
    assert log == ["closed"]
    with pytest.raises(StopIteration):
        next(job)
