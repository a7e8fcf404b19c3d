"""Find which of the system libraries that Qt needs on Linux are missing, and the command that installs them."""

import ctypes
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple


class Packages(NamedTuple):
    """The package that holds a library, for each package manager."""

    apt: str
    dnf: str
    pacman: str


LIBRARIES = {
    "libEGL.so.1": Packages("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": Packages("libgl1", "libglvnd-glx", "libglvnd"),
    "libglib-2.0.so.0": Packages("libglib2.0-0", "glib2", "glib2"),
    "libdbus-1.so.3": Packages("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": Packages("libfontconfig1", "fontconfig", "fontconfig"),
    "libxkbcommon.so.0": Packages("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
    "libxkbcommon-x11.so.0": Packages("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
    "libX11-xcb.so.1": Packages("libx11-xcb1", "libX11-xcb", "libx11"),
    "libxcb-cursor.so.0": Packages("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": Packages("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-image.so.0": Packages("libxcb-image0", "xcb-util-image", "xcb-util-image"),
    "libxcb-keysyms.so.1": Packages("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-render-util.so.0": Packages("libxcb-render-util0", "xcb-util-renderutil", "xcb-util-renderutil"),
    "libxcb-util.so.1": Packages("libxcb-util1", "xcb-util", "xcb-util"),
    "libxcb-randr.so.0": Packages("libxcb-randr0", "libxcb", "libxcb"),
    "libxcb-render.so.0": Packages("libxcb-render0", "libxcb", "libxcb"),
    "libxcb-shape.so.0": Packages("libxcb-shape0", "libxcb", "libxcb"),
    "libxcb-shm.so.0": Packages("libxcb-shm0", "libxcb", "libxcb"),
    "libxcb-sync.so.1": Packages("libxcb-sync1", "libxcb", "libxcb"),
    "libxcb-xfixes.so.0": Packages("libxcb-xfixes0", "libxcb", "libxcb"),
    "libxcb-xkb.so.1": Packages("libxcb-xkb1", "libxcb", "libxcb"),
}
_FONT = Packages("fonts-dejavu-core", "dejavu-sans-fonts", "ttf-dejavu")
_INSTALL_COMMANDS = {
    "apt-get": "apt-get update && apt-get install -y",
    "dnf": "dnf install -y",
    "pacman": "pacman -S --needed --noconfirm",
}
"""By the program that shows which package manager a system has, in the order of the fields of `Packages`."""


def find_missing() -> dict[str, Packages]:
    """Return each missing library with its packages. On Windows and macOS, Qt brings all that it needs."""
    if not sys.platform.startswith("linux"):
        return {}
    missing = {name: packages for name, packages in LIBRARIES.items() if not _can_load(name)}
    if not any(Path("/usr/share/fonts").rglob("*.[ot]t[fc]")):
        missing["a font"] = _FONT
    return missing


def build_install_command(missing: Mapping[str, Packages]) -> str | None:
    """Return the shell command that installs these as root, or None if the package manager is not one that we know."""
    for index, (program, command) in enumerate(_INSTALL_COMMANDS.items()):
        if shutil.which(program):
            names = sorted({packages[index] for packages in missing.values()})
            return f"{command} {' '.join(names)}"
    return None


def install_advice(missing: Mapping[str, Packages]) -> str:
    command = build_install_command(missing)
    advice = f"Run: sudo sh -c '{command}'" if command else "Install your system's packages of them."
    return f"The window needs {', '.join(missing)}. {advice}"


def _can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
