"""`limbwise doctor`, the launcher, and a window that cannot start."""

import configparser
import os
import plistlib
import shlex
import subprocess
import sys

import PIL.Image
import pytest

from limbwise import offline
from limbwise.app import launcher, qt_libraries
from limbwise.app.cli import diagnostics
from tests.support.helpers import run_cli

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="tests Linux's libraries and menus")


def test_doctor_names_a_missing_library_model_and_gpu_with_their_fixes(tmp_path, monkeypatch, capfd):
    monkeypatch.setitem(qt_libraries.LIBRARIES, "libnone.so.1", qt_libraries.Packages("none1", "none1", "none1"))
    monkeypatch.setenv(offline.VARIABLE, str(tmp_path))
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr(diagnostics, "_find_failure", lambda _: "")
    monkeypatch.setattr("shutil.which", lambda name: name in ("nvidia-smi", "dnf"))
    assert run_cli("doctor") == 1
    out = capfd.readouterr().out
    for words in ("libnone.so.1", "dnf install -y", "detr-resnet-50 is not in", "NVIDIA GPU"):
        assert words in out


def test_the_desktop_entry_starts_this_limbwise_and_has_an_icon(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert run_cli("launcher") == 0
    parser = configparser.RawConfigParser()
    parser.read(tmp_path / "applications/limbwise.desktop")
    entry = parser["Desktop Entry"]
    command = shlex.split(entry["Exec"].replace("%f", "--version"))
    assert subprocess.check_output(command, cwd=tmp_path).startswith(b"Limbwise")
    assert PIL.Image.open(entry["Icon"]).width >= 256


def test_the_macos_bundle_has_an_icon(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    contents = launcher._make_macos_bundle() / "Contents"
    name = plistlib.loads((contents / "Info.plist").read_bytes())["CFBundleIconFile"]
    assert PIL.Image.open(contents / f"Resources/{name}.icns").width >= 256


def test_a_window_that_cannot_start_points_to_the_doctor():
    broken = os.environ | {"QT_QPA_PLATFORM": "none such"}
    result = subprocess.run([sys.executable, "-m", "limbwise"], env=broken, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1
    assert "limbwise doctor" in result.stderr
