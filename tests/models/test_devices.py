"""Choosing a device. A GPU that fails is imitated, since that cannot be had on demand."""

import warnings

import pytest
import torch

from limbwise.app.cli import diagnostics
from limbwise.errors import LimbwiseError
from limbwise.models import devices
from tests.support.helpers import run_cli


@pytest.fixture
def attempts(monkeypatch):
    """Imitate a card that PyTorch lists but has no kernels for, and return the attempts to use it."""

    def fail(kind):
        made.append(kind)
        warnings.warn("Found GPU0 NVIDIA GeForce GTX 1080 which is of cuda capability 6.1.", stacklevel=1)
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nFor debugging ...")

    made = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(devices, "_compute_on", fail)
    devices._try_gpu.cache_clear()
    devices._log_once.cache_clear()
    yield made
    devices._try_gpu.cache_clear()


def test_auto_tries_a_failing_gpu_once_and_says_once_why_it_uses_the_cpu(attempts, caplog, recwarn):
    assert devices.choose_device().type == devices.choose_device().type == "cpu"
    assert attempts == ["cuda"]
    (message,) = caplog.messages
    assert "run on the CPU" in message
    assert "no kernels for the card" in message
    assert not [warning for warning in recwarn if "GPU0" in str(warning.message)]


def test_auto_takes_a_gpu_that_works(attempts, monkeypatch, caplog):
    monkeypatch.setattr(devices, "_compute_on", attempts.append)
    assert devices.choose_device().type == "cuda"
    assert not caplog.messages


def test_asking_for_a_failing_gpu_is_refused_with_the_cause(attempts):
    with pytest.raises(LimbwiseError, match=r"--device cuda.*no kernels"):
        devices.choose_device("cuda")


def test_asking_for_the_cpu_leaves_the_gpu_alone(attempts):
    assert devices.choose_device("cpu").type == "cpu"
    assert attempts == []


def test_the_trial_computation_passes_on_a_device_that_works():
    assert devices._try_gpu("cpu") == ""


def test_doctor_does_not_call_a_failing_gpu_ok(attempts, monkeypatch, capfd):
    monkeypatch.setattr(diagnostics, "_find_failure", lambda _: "")
    run_cli("doctor")
    (line,) = (line for line in capfd.readouterr().out.splitlines() if "GPU" in line)
    assert line.startswith("note")
    assert "no kernels" in line
