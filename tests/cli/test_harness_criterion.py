"""`--harness criterion`, with Debian's criterion. Its libraries are built once, and kept in the build folder."""

import fcntl
import functools
import os
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

from harness_contract import PREFIX, HarnessContract
from repositories import RepositoryScenario
from scenario import BUILD, ROOT, Scenario, main

CRATES = Path("/usr/share/cargo/registry")
KEPT = BUILD / "criterion"
KINDS = ROOT / "tests/guests/harnesses/criterion_kinds.rs"
needs_criterion = unittest.skipUnless(shutil.which("cargo") and any(CRATES.glob("criterion-0*")),
                                      "needs cargo and librust-criterion-dev")

MANIFEST = """[package]
name = "suite"
version = "0.1.0"
edition = "2021"

[dev-dependencies]
criterion = { version = "*", features = ["async_futures"] }
"""
# With their bitcode, the same libraries serve for builds with and without LTO.
CARGO_CONFIG = f"""[source.crates-io]
replace-with = "debian"
[source.debian]
directory = "{CRATES}"
[build]
target-dir = "{KEPT}/target"
rustflags = ["-Cembed-bitcode=yes"]
[profile.bench]
opt-level = 2
"""

SUITE = """use criterion::{criterion_group, criterion_main, BatchSize, Criterion};

#[inline(never)]
fn known() {
    unsafe { std::arch::asm!(".rept 1000", "nop", ".endr") }
}

#[inline(never)]
fn other() {
    unsafe { std::arch::asm!(".rept 1001", "nop", ".endr") }
    %s
}

fn set_up() {
    (0..std::hint::black_box(%d)).for_each(|_| known())
}

fn all(c: &mut Criterion) {
    for number in 0..20 {
        c.bench_function(&format!("work/{number}"), |b| match number {
            0 => b.iter_batched(set_up, |_| known(), BatchSize::SmallInput),
            7 => b.iter(other),
            _ => {
                set_up();
                b.iter(known)
            }
        });
    }
}

criterion_group!(benches, all);
criterion_main!(benches);
"""


def write_package(folder, benches):
    targets = "".join(f'[[bench]]\nname = "{name}"\nharness = false\n' for name in benches)
    files = {"Cargo.toml": MANIFEST + targets, ".cargo/config.toml": CARGO_CONFIG, "src/lib.rs": "",
             **{f"benches/{name}.rs": source for name, source in benches.items()}}
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


@functools.cache
def rustc():
    """The command that compiles a suite. Cargo would build the libraries again for each set of flags."""
    KEPT.mkdir(exist_ok=True)
    with open(KEPT / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        write_package(KEPT, {"empty": "fn main() {}"})
        subprocess.run(["cargo", "bench", "--offline", "--no-run", "--quiet", "--jobs=1"], cwd=KEPT, check=True)
    libraries = KEPT / "target/release/deps"
    library = max(libraries.glob("libcriterion-*.rlib"), key=os.path.getmtime)
    return "rustc", "--edition=2021", "-Copt-level=3", f"-Ldependency={libraries}", f"--extern=criterion={library}"


@functools.cache
def kinds(*flags):
    program = KEPT / ("kinds" + "".join(flags))
    command = rustc()
    if not program.exists() or program.stat().st_mtime < KINDS.stat().st_mtime:
        subprocess.run([*command, *flags, KINDS, "-o", program], check=True)
    return program


def costs(report):
    return {case["name"]: case["totals"]["Ir"] / case["iterations"] for case in report["cases"]}


@needs_criterion
class Contract(HarnessContract, RepositoryScenario):
    harness = "criterion"
    command = "./suite",
    ignored = "/suite\n"
    known_case = "work/0"
    known_cost = 1001
    dearer_case = "work/7"

    @property
    def build(self):
        return shlex.join([*rustc(), "-Copt-level=1", "-Cdebuginfo=1", "suite.rs"])

    def suite(self, set_up, is_dearer):
        planted = 'unsafe { std::arch::asm!(".rept 10", "nop", ".endr") } // PLANTED' if is_dearer else ""
        return {"suite.rs": SUITE % (planted, set_up)}


@needs_criterion
class Loops(Scenario):
    def count(self, *command, options=("--harness", "auto")):
        self.whittle("run", "-q", *options, "--", *command)
        return self.whittle_json("report")

    def check_kinds(self, program, iterations, unseen=()):
        report = self.count(program, options=("--harness", "auto", "--iterations", iterations))
        self.assertEqual({case["iterations"] for case in report["cases"]}, {iterations})
        skipped = {warning.split(" was not counted")[0].removeprefix("the benchmark ") for warning in report["warnings"]
                   if "no debug information" not in warning}
        self.assertEqual(skipped, {"two loops", "custom, scaled", "custom without a clock", *unseen})
        found = costs(report)
        self.assertTrue(100_000 < found.pop("in a thread") < 110_000)
        if "reads the clock" not in unseen:
            self.assertTrue(1050 < found.pop("reads the clock") < 1300)
        found["größe: <a>/times/3"] -= 2000
        self.assertEqual(len(found), 11 - ("asynchronous" in unseen))
        for name, cost in found.items():
            self.assertTrue(1000 <= cost <= 1020, (name, cost))
        self.assertEqual(os.listdir(self.dir), [".whittle"])

    def test_each_counts_only_its_body(self):
        for iterations in 10, 200:
            self.check_kinds(kinds(), iterations)

    @unittest.skipUnless(PREFIX, "takes minutes; `make test-harnesses` runs it")
    def test_with_other_flags(self):
        self.check_kinds(kinds("-g", "-Csymbol-mangling-version=v0"), 10)
        for lto, iterations in ("fat", 10), ("fat", 200), ("thin", 10):
            self.check_kinds(kinds("-Clto=" + lto), iterations, unseen=("reads the clock", "asynchronous"))

    def test_the_filter_works(self):
        self.assertEqual(set(costs(self.count(kinds(), "^(iter|custom)$"))), {"iter", "custom"})
        result = self.whittle("run", "--harness", "criterion", "--", kinds(), "absent", status=125)
        self.assertIn("no benchmark of criterion ran", result.stderr)

    def test_a_wrapper_is_told_which_arguments_to_give(self):
        command = "run", "--harness", "criterion", "--", "env", kinds(), "^iter$"
        self.assertIn("`--bench --profile-time 1`", self.whittle(*command, status=125).stderr)
        self.whittle(*command, "--bench", "--profile-time", "1")

    def test_a_run_without_the_option_is_warned_of(self):
        options = "--hermetic", "--env", "CRITERION_HOME=results"
        brief = "--bench", "--noplot", "--nresamples=10", "--warm-up-time=1", "--measurement-time=1"
        report = self.count(kinds(), "^custom without", *brief, options=options)
        self.assertRegex("\n".join(report["warnings"]), "this total means nothing.*--harness criterion")
        report = self.count(kinds(), "^iter$", "--test", options=options)
        self.assertEqual([warning for warning in report["warnings"] if "means nothing" in warning], [])

    @unittest.skipUnless(PREFIX, "takes minutes; `make test-harnesses` runs it")
    def test_init(self):
        write_package(self.dir, {"first": SUITE % ("", 1)})
        self.assertIn("benchmark suite", self.whittle("init").stdout)
        self.assertEqual(len(self.whittle_json("run")["cases"]), 20)

    def test_cargo_bench(self):
        rustc()
        source = SUITE % ("", 1)
        write_package(self.dir, {"first": source, "second": source.replace("work/", "more/"), "plain": "fn main() {}"})
        cargo = "cargo", "bench", "--offline", "--jobs", "1"
        self.assertEqual(set(costs(self.count(*cargo, "/7"))), {"work/7", "more/7"})
        self.assertEqual(set(costs(self.count(*cargo, "--bench", "second", "--", "/19"))), {"more/19"})
        command = "run", "--harness", "criterion", "--", *cargo, "--bench"
        self.assertIn("no program with criterion's symbols", self.whittle(*command, "plain", status=125).stderr)
        self.assertIn("could not build", self.whittle(*command, "absent", status=125).stderr)


if __name__ == "__main__":
    main()
