"""Runs the tests of exactness on a build, and compares its counts of real programs with another build's.

    check_build.py BUILD_FOLDER REFERENCE_BUILD_FOLDER

A runtime from an untried compiler could do anything, so all of it runs as an ordinary user with only loopback.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/suites"))
import isolation  # noqa: E402

SCENARIOS = ("exactness", "counting_rules", "behaviour", "run", "turns")


def copy_programs(build, folder):
    folder.mkdir(exist_ok=True)
    for program in "whittle", "whittle-runtime":
        shutil.copy(Path(build, program), folder)


def copy_checkout(folder, build, reference):
    """The tests write to the build's folder, so that user gets a checkout of its own, with `build` as its build."""
    for part in "bench", "examples", "include", "scripts", "src", "tests", "build/sqlite":
        shutil.copytree(ROOT / part, folder / part)
    copy_programs(build, folder / "build")
    copy_programs(reference, folder / "reference")
    subprocess.run(["chown", "--recursive", "{}:{}".format(*isolation.user()), folder], check=True)


def main():
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    isolation.require()
    with tempfile.TemporaryDirectory() as checkout:
        copy_checkout(Path(checkout), *sys.argv[1:])
        environment = {"PATH": isolation.PATH, "LANG": "C.UTF-8", "HOME": checkout}
        checks = {name: [f"tests/cli/test_{name}.py"] for name in SCENARIOS}
        # This hands libdw sections from memory, which its releases read in different ways.
        checks["split units"] = ["tests/cli/test_debug_files.py", "Split.test_types_in_sections_of_their_own"]
        checks["equal counts"] = ["tests/counts/compare.py", "reference"]
        failed = []
        for name, arguments in checks.items():
            print(f"{sys.argv[1]}: {name}", flush=True)
            command = isolation.isolated(sys.executable, "-B", *arguments)
            if subprocess.run(command, cwd=checkout, env=environment, stdin=subprocess.DEVNULL).returncode != 0:
                failed.append(name)
    if failed:
        sys.exit(f"{sys.argv[1]} fails: {', '.join(failed)}")


if __name__ == "__main__":
    main()
