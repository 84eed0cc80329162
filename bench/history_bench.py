#!/usr/bin/env python3
"""`whittle history` on SQLite's releases beside Cachegrind, and on a store of 10,000 results."""

import json
import os
import shutil
import subprocess
import tempfile
import tomllib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from harness import ROOT, WHITTLE, duration, print_table, run, target

STORED_RESULTS = 10_000
SERIES = ROOT / "build/sqlite/releases/SQLite.toml"


@dataclass(frozen=True)
class Seconds:
    wall: float
    cpu: float


def cost_of(running_commands: Callable[[], object]) -> Seconds:
    before = os.times()
    running_commands()
    after = os.times()
    return Seconds(after.elapsed - before.elapsed,
                   after.children_user + after.children_system - before.children_user - before.children_system)


def releases(scratch: Path) -> None:
    if not shutil.which("micromamba") and not SERIES.exists():
        print("SQLite's releases are left out: installing them needs micromamba.\n")
        return
    run([ROOT / "examples/sqlite/releases.sh", "--install"])
    series = tomllib.loads(SERIES.read_text())
    workload = series["benchmark"][0]["command"]
    count = len(series["point"])
    cores = len(os.sched_getaffinity(0))

    def each_release(*wrapper: str) -> None:
        with ThreadPoolExecutor(cores) as pool:
            list(pool.map(lambda point: run([*wrapper, *workload], SERIES.parent, {**os.environ, **point["env"]}),
                          series["point"]))

    def history() -> None:
        """With nothing stored and no symbols cached."""
        fresh = {**os.environ, "WHITTLE_STORE": f"{scratch}/store", "XDG_CACHE_HOME": f"{scratch}/empty-cache"}
        points = json.loads(run([WHITTLE, "history", "--series", SERIES, "--jobs", str(cores), "--json"], env=fresh))
        assert [point["status"] for point in points["points"]] == ["ok"] * count, points

    native = cost_of(each_release)
    ours = cost_of(history)
    peer = cost_of(lambda: each_release("valgrind", "--tool=cachegrind", "--cache-sim=no",
                                        f"--cachegrind-out-file={scratch}/%p.out"))
    costs = {"native": native, "whittle history": ours, "cachegrind --cache-sim=no": peer}
    print_table(f"The SQLite workload on {count} releases, {cores} at a time",
                ["", "Time", "Of Cachegrind's", "CPU time", "Of Cachegrind's"],
                [[name, duration(cost.wall), f"{cost.wall / peer.wall:.3f}", duration(cost.cpu),
                  f"{cost.cpu / peer.cpu:.3f}"]
                 for name, cost in costs.items()])
    print(target("At most a fifth of Cachegrind's time", ours.wall <= peer.wall / 5) + "\n")


def make_long_history(project: Path) -> list[str]:
    run(["git", "init", "--initial-branch=main", project])
    commits = "".join(f"commit refs/heads/main\ncommitter Bench <bench@example.invalid> {10**9 + number} +0000\n"
                      f"data <<END\nChange number {number}\nEND\n" for number in range(STORED_RESULTS))
    subprocess.run(["git", "fast-import", "--quiet"], cwd=project, input=commits, text=True, check=True)
    return run(["git", "rev-list", "--reverse", "main"], project).split()


def fill_store(project: Path, commits: list[str], env: dict[str, str]) -> None:
    """One real result of the SQLite workload, copied to every commit with a step at every tenth."""
    run([ROOT / "examples/sqlite/build.sh"])
    command = json.dumps([str(ROOT / "build/sqlite/workload"), "--size", "1"])
    (project / "whittle.toml").write_text(f'[[benchmark]]\nname = "main"\ncommand = {command}\n')
    run([WHITTLE, "history", commits[0]], project, env)
    [first] = project.glob(".whittle/store/v1/*/*.json")
    result = json.loads(first.read_text())
    assert result["status"] == "ok", result
    for number, commit in enumerate(commits[1:]):
        result["totals"][0] += 100_000 if number % 10 == 0 else 1
        first.with_stem(commit).write_text(json.dumps(result))
        os.link(first.with_suffix(".functions"), first.with_name(f"{commit}.functions"))


def large_store(scratch: Path) -> None:
    project = scratch / "project"
    env = {**os.environ, "XDG_CACHE_HOME": f"{scratch}/cache", "WHITTLE_STORE": ""}
    commits = make_long_history(project)
    fill_store(project, commits, env)

    def cpu_seconds(options: list[str]) -> float:
        return cost_of(lambda: run([WHITTLE, "history", "main", *options], project, env)).cpu

    outputs: dict[str, list[str]] = {"table": [], "JSON": ["--json"], "CSV": ["--csv"]}
    times = {name: median(cpu_seconds(options) for _ in range(3)) for name, options in outputs.items()}
    print_table(f"A stored history of {STORED_RESULTS:,} commits", ["Output", "CPU time, git's included"],
                [[name, duration(seconds)] for name, seconds in times.items()])
    print(target("Under a second of CPU", max(times.values()) < 1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="whittle-bench-") as folder:
        large_store(Path(folder))
        releases(Path(folder))
