"""Add this installation of Limbwise, with its icon, to the system's menu of programs."""

import os
import plistlib
import re
import shlex
import subprocess
import sys
from pathlib import Path

import PIL.Image
import platformdirs

from limbwise import user
from limbwise.errors import LimbwiseError
from limbwise.filesystem.atomic import reporting_write_errors

_ICON = Path(__file__).parents[1] / "resources" / "icons" / "limbwise.png"
_ARGUMENTS = ("-P", "-m", "limbwise")
_SHORTCUT_SCRIPT = (
    "$link = (New-Object -ComObject WScript.Shell).CreateShortcut($env:LINK); $link.TargetPath = $env:TARGET; "
    f"$link.Arguments = '{' '.join(_ARGUMENTS)}'; $link.IconLocation = $env:ICON; $link.Save()"
)


def install() -> Path:
    """Make the launcher that this system uses, and return its path."""
    make = {"win32": _make_windows_shortcut, "darwin": _make_macos_bundle}.get(sys.platform, _make_desktop_entry)
    with reporting_write_errors(Path("The launcher")):
        return make()


def _make_desktop_entry() -> Path:
    # The Desktop Entry Specification escapes within quotes, and then doubles every backslash of the file.
    quoted = re.sub(r'["`$\\]', r"\\\g<0>", sys.executable).replace("%", "%%")
    fields = {
        "Type": "Application",
        "Name": "Limbwise",
        "Comment": "Label and analyse video of people with limb differences",
        "Exec": f'"{quoted}" {" ".join(_ARGUMENTS)} %f',
        "Icon": str(_ICON),
        "Categories": "Science;MedicalSoftware;",
        "StartupWMClass": "Limbwise",
    }
    lines = "".join(f"{key}={value}\n" for key, value in fields.items()).replace("\\", "\\\\")
    entry = _ensure_parent(platformdirs.user_data_path() / "applications" / "limbwise.desktop")
    entry.write_text(f"[Desktop Entry]\n{lines}", encoding="utf-8")
    return entry


def _make_macos_bundle() -> Path:
    contents = Path.home() / "Applications" / "Limbwise.app" / "Contents"
    script = _ensure_parent(contents / "MacOS" / "Limbwise")
    script.write_text(f"#!/bin/sh\nexec {shlex.join([sys.executable, *_ARGUMENTS])}\n", encoding="utf-8")
    script.chmod(0o755)
    _save_icon(contents / "Resources" / "Limbwise.icns")
    names = dict.fromkeys(("CFBundleName", "CFBundleExecutable", "CFBundleIconFile"), "Limbwise")
    (contents / "Info.plist").write_bytes(plistlib.dumps(names | {"CFBundlePackageType": "APPL"}))
    return contents.parent


def _make_windows_shortcut() -> Path:
    link = _ensure_parent(Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/Limbwise.lnk"))
    icon = user.data_folder() / "limbwise.ico"
    _save_icon(icon)
    values = {"LINK": str(link), "TARGET": str(Path(sys.executable).with_name("pythonw.exe")), "ICON": str(icon)}
    if subprocess.run(["powershell", "-NoProfile", "-Command", _SHORTCUT_SCRIPT], env=os.environ | values).returncode:
        raise LimbwiseError(f"{link}: PowerShell could not make the shortcut.")
    return link


def _save_icon(path: Path) -> None:
    with PIL.Image.open(_ICON) as icon:
        icon.save(_ensure_parent(path))


def _ensure_parent(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
