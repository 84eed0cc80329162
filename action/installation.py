"""What a whittle that is unpacked and one that is built have in common."""

import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def program_in(prefix: Path) -> Path:
    return prefix / "bin/whittle"


def runs(program: Path) -> bool:
    try:
        return subprocess.run([program, "--version"]).returncode == 0
    except OSError:
        return False


def install_packages(*jobs: str) -> None:
    subprocess.run([CHECKOUT / "scripts/packages.sh", *jobs], stdin=subprocess.DEVNULL, check=True)
