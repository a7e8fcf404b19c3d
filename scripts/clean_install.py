"""Install a wheel, and a git URL, each in a new environment, and run the demo: python -m scripts.clean_install

Both are of the last commit.
"""

import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

_CHECKOUT = Path(__file__).parents[1]


def install_and_run_demo(requirement: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        venv.create(Path(folder, "env"), with_pip=True)
        programs = Path(folder, "env", "Scripts" if sys.platform == "win32" else "bin")
        clean = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "DISPLAY")}
        for program, *arguments in (
            ("pip", "install", "-q", requirement),
            ("limbwise", "doctor"),
            ("limbwise", "demo"),
        ):
            subprocess.run([programs / program, *arguments], cwd=folder, env=clean, check=True)
        poses = json.loads(Path(folder, "limbwise-demo.json").read_bytes())["annotations"]
        assert poses
        print(f"{requirement}: installed, and the demo wrote {len(poses)} poses.", flush=True)


def main() -> None:
    url = f"git+{_CHECKOUT.as_uri()}"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, url], check=True)
        install_and_run_demo(str(next(Path(folder).glob("*.whl"))))
    install_and_run_demo(url)


if __name__ == "__main__":
    main()
