"""Install the system libraries that Qt lacks, if that needs no password, and otherwise print the command."""

import os
import shutil
import subprocess

from limbwise.app import qt_libraries


def run_as_root(command: str) -> bool:
    """Run a shell command as root without asking for a password, and say whether it succeeded."""
    arguments = ["env", "DEBIAN_FRONTEND=noninteractive", "sh", "-c", command]
    if os.geteuid() != 0:
        sudo = ["sudo", "--non-interactive"]
        if not shutil.which("sudo") or subprocess.run([*sudo, "true"], capture_output=True).returncode:
            return False
        arguments = [*sudo, *arguments]
    return subprocess.run(arguments).returncode == 0


def main() -> None:
    if missing := qt_libraries.find_missing():
        command = qt_libraries.build_install_command(missing)
        if not (command and run_as_root(command)):
            print(qt_libraries.install_advice(missing))


if __name__ == "__main__":
    main()
