"""--cache-sim beside Cachegrind's simulation, --calls beside Callgrind, and the memory of extreme call trees."""

from statistics import geometric_mean

from engine_workloads import FOLDER, PROGRAMS, Workload, first_four, valgrind
from harness import Words, duration, print_table, run, target

GEOMETRY = ("--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64")


def compare(workloads: list[Workload], option: str, peer_name: str, peer: Words, least: float) -> None:
    rows, gains = [], []
    for workload in workloads:
        timings = {**workload.time({"native": [], "whittle": workload.counted(option)}, 3),
                   **workload.time({"peer": peer}, 1)}
        native, ours, theirs = (timing.seconds for timing in timings.values())
        gains.append(theirs / ours)
        rows.append([workload.name, *map(duration, (native, ours, theirs)), f"{ours / native:.1f}x",
                     f"{gains[-1]:.1f}x"])
    print_table(f"`{option}`",
                ["Workload", "Native", "whittle", peer_name, "whittle / native", f"{peer_name} / whittle"], rows)
    gain = geometric_mean(gains)
    print(target(f"Geometric mean, {gain:.1f}x faster than {peer_name}; at least {least}x", gain >= least), "\n")


def extreme_trees() -> None:
    run(["gcc", "-O1", "-g", PROGRAMS / "paths.c", "-o", FOLDER / "paths"])
    rows = []
    for name, shape, most in (("a million deep", "deep", 256), ("ten million paths", "wide", 1024)):
        workload = Workload(name, ["./paths", shape], as_user=["prlimit", "--stack=268435456"])
        timing = workload.time({"whittle": workload.counted("--calls")}, 1)["whittle"]
        megabytes = timing.peak_bytes / 2**20
        rows.append([name, duration(timing.seconds), f"{megabytes:.0f} MiB", target(f"{most} MiB", megabytes <= most)])
    print_table("Extreme call trees", ["Tree", "Time", "Peak memory", "Bound"], rows)


if __name__ == "__main__":
    four = first_four()
    compare(four, "--cache-sim", "Cachegrind", valgrind("cachegrind", "--cache-sim=yes", *GEOMETRY), 4)
    compare(four, "--calls", "Callgrind", valgrind("callgrind"), 8)
    extreme_trees()
