"""`limbwise doctor`, the launcher, and a window that cannot start."""

import configparser
import os
import plistlib
import shlex
import subprocess
import sys
from pathlib import Path

import PIL.Image
import pytest

from limbwise import offline
from limbwise.app import launcher, qt_libraries
from limbwise.app.cli.commands import installation
from tests.support.helpers import run_cli

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="is of Linux's libraries and menus")


def test_doctor_names_a_missing_library_model_and_gpu_with_their_fixes(tmp_path, monkeypatch, capfd):
    monkeypatch.setitem(qt_libraries.LIBRARIES, "libnone.so.1", ("none1",) * 3)
    monkeypatch.setenv(offline.VARIABLE, str(tmp_path))
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr(installation, "_failure", lambda _: "")
    monkeypatch.setattr("shutil.which", lambda name: name in ("nvidia-smi", "dnf"))
    assert run_cli("doctor") == 1
    out = capfd.readouterr().out
    assert all(words in out for words in ("libnone.so.1", "dnf install -y", "detr-resnet-50 is not in", "NVIDIA GPU"))


def test_the_launcher_starts_this_limbwise_and_has_an_icon(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    assert run_cli("launcher") == 0
    (entry := configparser.RawConfigParser()).read(tmp_path / "applications/limbwise.desktop")
    started = shlex.split(entry["Desktop Entry"]["Exec"].replace("%f", "--version"))
    assert subprocess.check_output(started, cwd=tmp_path).startswith(b"Limbwise")
    bundle = launcher._bundle() / "Contents"
    name = plistlib.loads((bundle / "Info.plist").read_bytes())["CFBundleIconFile"]
    for icon in (Path(entry["Desktop Entry"]["Icon"]), bundle / f"Resources/{name}.icns"):
        assert PIL.Image.open(icon).width >= 256


def test_a_window_that_cannot_start_points_to_the_doctor():
    broken = os.environ | {"QT_QPA_PLATFORM": "none such"}
    result = subprocess.run([sys.executable, "-m", "limbwise"], env=broken, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "limbwise doctor" in result.stderr
