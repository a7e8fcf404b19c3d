"""See that Qt has its system libraries. Install what is missing if we may, and otherwise print the command."""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

# Each library, with its package for apt, dnf and pacman.
LIBRARIES = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb", "libx11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil", "xcb-util-renderutil"),
    "libxcb-util.so.1": ("libxcb-util1", "xcb-util", "xcb-util"),
    **{
        f"libxcb-{name}.so.{version}": (f"libxcb-{name}{version}", "libxcb", "libxcb")
        for name, version in {"randr": 0, "render": 0, "shape": 0, "shm": 0, "sync": 1, "xfixes": 0, "xkb": 1}.items()
    },
}
FONT = ("fonts-dejavu-core", "dejavu-sans-fonts", "ttf-dejavu")
INSTALLERS = ("apt-get update && apt-get install -y", "dnf install -y", "pacman -S --needed --noconfirm")


def can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def find_missing() -> dict[str, tuple[str, ...]]:
    """Return each with its packages. On Windows and macOS, Qt brings all that it needs."""
    if not sys.platform.startswith("linux"):
        return {}
    lacking: dict[str, tuple[str, ...]] = {name: packages for name, packages in LIBRARIES.items() if not can_load(name)}
    return lacking if any(Path("/usr/share/fonts").rglob("*.[ot]t[fc]")) else lacking | {"a font": FONT}


def install_advice(lacking: dict[str, tuple[str, ...]]) -> str:
    fix = (
        f"Run: sudo sh -c '{command}'" if (command := _command(lacking)) else "Install your system's packages of them."
    )
    return f"The window needs {', '.join(lacking)}. {fix}"


def _command(lacking: dict[str, tuple[str, ...]]) -> str | None:
    for system, installer in enumerate(INSTALLERS):
        if shutil.which(installer.split()[0]):
            return f"{installer} {' '.join(sorted({packages[system] for packages in lacking.values()}))}"
    return None


def main() -> None:
    if not (lacking := find_missing()):
        return
    elevate = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    may = not elevate or (
        shutil.which("sudo") and not subprocess.run([*elevate, "true"], capture_output=True).returncode
    )
    install = [*elevate, "env", "DEBIAN_FRONTEND=noninteractive", "sh", "-c"]
    if not (may and (command := _command(lacking))) or subprocess.run([*install, command]).returncode:
        print(install_advice(lacking))


if __name__ == "__main__":
    main()
