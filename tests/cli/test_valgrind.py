"""`whittle valgrind`, beside the real Valgrind and its scripts."""

import os
import re
import shutil
import signal
import subprocess
import unittest
from collections import Counter
from dataclasses import dataclass, field

from guests import GuestScenario
from scenario import BUILD, WHITTLE, main

LINK = BUILD / "as-valgrind/valgrind"
REAL = shutil.which("valgrind", path=os.defpath)
CACHES = ("--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64")
needs_valgrind = unittest.skipUnless(REAL, "needs Valgrind")


def spun(*thousands):
    return sum(1000 * each + 2 for each in thousands)


@dataclass
class Part:
    """One dump of an output file whose names and positions are written in full. It keeps only the first event."""
    header: dict = field(default_factory=dict)
    lines: Counter = field(default_factory=Counter)  # By function, file and line.
    calls: Counter = field(default_factory=Counter)  # By caller and callee, as is the next.
    inclusive: Counter = field(default_factory=Counter)

    def cost(self, function):
        return sum(cost for (name, _, _), cost in self.lines.items() if name == function)


def parts_in(path):
    parts = []
    names = {}
    times = None
    for line in path.read_text().splitlines():
        if not parts or (line.startswith("part:") and "part" in parts[-1].header):
            parts.append(Part())
        part = parts[-1]
        if found := re.match(r"(?:desc: (?=Trigger))?(\w+): *(.*)", line):
            part.header[found[1]] = found[2].strip()
        elif found := re.match(r"calls=(\d+)", line):
            times = int(found[1])
        elif found := re.match(r"(\w+)=(.*)", line):
            names[{"fi": "fl", "fe": "fl"}.get(found[1], found[1])] = found[2].removesuffix("'2")
        elif line[:1].isdigit():
            number, cost = map(int, (line.split() + [0])[:2])
            if times is None:
                part.lines[names["fn"], os.path.basename(names["fl"]), number] += cost
            elif times != 0:
                part.calls[names["fn"], names["cfn"]] += times
                part.inclusive[names["fn"], names["cfn"]] += cost
            times = None
    return parts


class StandIn(GuestScenario):
    def setUp(self):
        super().setUp()
        self.env.update(HOME=str(self.dir / "home"))
        self.env.pop("VALGRIND_OPTS", None)
        self.build("regions/as_valgrind.c", "-Wl,-z,now")

    def valgrind(self, program, tool, *options, steps="1", **how):
        """Leaves the output files in `self.out`."""
        self.out = self.dir / "out"
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()
        plain = ["--compress-strings=no", "--compress-pos=no"] if tool == "callgrind" else ["--vex-guest-chase=no"]
        return self.execute(program, f"--tool={tool}", f"--{tool}-out-file=out/%p", *plain, *options, "./as_valgrind",
                            *steps.split(), **how)

    def files(self):
        """The parts in each file, with its process ID replaced by that one's rank."""
        paths = sorted(self.out.iterdir())
        pids = sorted({int(re.match(r"\d+", path.name)[0]) for path in paths})
        return {re.sub(r"^\d+", lambda pid: f"p{pids.index(int(pid[0]))}", path.name): parts_in(path) for path in paths}

    def spins(self):
        return {name: [part.cost("spin") for part in parts] for name, parts in self.files().items()}

    def outline(self, with_calls):
        """What must be the same under whittle and Valgrind, which also counts calls while collection is off."""
        def of_guest(edges):
            return {edge: count for edge, count in edges.items() if edge[1] == "spin"}

        return {name: [([part.header.get(key) for key in ("part", "thread", "Trigger", "events")], part.cost("spin"),
                        with_calls and of_guest(part.calls), of_guest(part.inclusive)) for part in parts]
                for name, parts in self.files().items()}

    def assert_as_valgrind(self, options, steps, expected, tool="callgrind"):
        with self.subTest(options=options, steps=steps):
            self.valgrind(REAL, tool, *options.split(), steps=steps)
            real = self.outline("collect" not in options)
            self.valgrind(LINK, tool, *options.split(), steps=steps)
            self.assertEqual(self.outline("collect" not in options), real)
            self.assertEqual(self.spins(), expected)
            for part in sum(self.files().values(), []):
                self.assertEqual(part.lines.total(), int(part.header["summary"].split()[0]))


@needs_valgrind
class BesideValgrind(StandIn):
    maxDiff = None

    def test_lines_have_valgrinds_counts(self):
        for tool in ("cachegrind", "callgrind"):
            found = []
            for program in (REAL, LINK):
                self.valgrind(program, tool, steps="rep outer deep library")
                [[part]] = self.files().values()
                found.append({place: cost for place, cost in part.lines.items()
                              if place[0] in ("clear", "toggled_outer", "toggled_deep", "call_library")})
            self.assertEqual(found[1], found[0], tool)
            self.assertGreater(part.cost("clear"), 1000)
        self.assertEqual(part.calls["call_library", "getppid"], 10)

    def test_plt_stubs_are_charged_to_their_callers(self):
        self.build("regions/as_valgrind.c", "-Wl,-z,lazy")
        found = []
        for program, options in ((REAL, []), (LINK, []), (LINK, ["--skip-plt=no"])):
            self.valgrind(program, "callgrind", "--toggle-collect=call_library", *options, steps="library")
            [[part]] = self.files().values()
            found.append((part.cost("call_library"), part.cost("getppid@plt") > 0))
        self.assertEqual(found[1], found[0])
        self.assertEqual(found[2], (found[0][0] - 14, True))  # Ten jumps, and four instructions to bind the first.

    def test_the_summary_has_valgrinds_layout(self):
        for tool in ("cachegrind", "callgrind"):
            for options in (["--cache-sim=no"], ["--branch-sim=yes", *CACHES]):
                layouts = []
                for program in (REAL, LINK):
                    said = self.valgrind(program, tool, *options, steps="5000").stderr
                    summary = said[re.search(r"==\d+== (Events|I   refs)", said).start():]
                    layouts.append(re.sub(r" *\d[\d,.]*", "#", summary))
                self.assertEqual(layouts[1], layouts[0])
                [[part]] = self.files().values()
                total = dict(zip(part.header["events"].split(), map(int, part.header["summary"].split())))
                self.assertIn(f"I   refs:      {total['Ir']:,}\n", said)
            self.assertRegex(said, rf"D1  misses: +{total['D1mr'] + total['D1mw']:,}  \( *{total['D1mr']:,} rd")

    def test_toggles(self):
        for options, steps, counted in (
                ("--toggle-collect=toggled_outer", "32 outer deep", [2, 1, 4]),
                ("--toggle-collect=toggled_*", "32 outer deep", [2, 4, 8, 8, 8]),
                ("--toggle-collect=toggled_?uter --collect-atstart=yes", "32 outer", [32]),
                ("--toggle-collect=toggled_outer", "toggle 32 outer toggle 64", [32]),
                ("--toggle-collect=toggled_* --instr-atstart=no", "outer start-within deep", [8, 8, 8]),
                ("--collect-atstart=no", "1 toggle 2 thread 4 toggle 8 end toggle 16", [2, 8]),
                ("--instr-atstart=no", "1 cachegrind-start 2 start 4 stop 8", [4])):
            self.assert_as_valgrind(options, steps, {"p0": [spun(*counted)]})

    def test_dumps(self):
        steps = "1 dump-at 2 zero 4 dump dump-at 8"
        self.assert_as_valgrind("", steps, {"p0.1": [spun(1)], "p0.2": [spun(4)], "p0.3": [0], "p0": [spun(8)]})
        self.assert_as_valgrind("--combine-dumps=yes", steps, {"p0": [spun(1), spun(4), 0, spun(8)]})
        self.assert_as_valgrind("", steps, {"p0": [spun(1, 2, 4, 8)]}, tool="cachegrind")

    def test_threads(self):
        steps = "1 thread 2 zero 4 dump 8 end 16"
        self.assert_as_valgrind("", steps, {"p0.1": [spun(4)], "p0": [spun(8, 16)]})
        self.assert_as_valgrind("--separate-threads=yes", steps,
                                {"p0": [], "p0.1-02": [spun(4)], "p0-01": [spun(1, 16)], "p0-02": [spun(8)]})

    def test_children(self):
        for tool in ("cachegrind", "callgrind"):
            for fork in ("fork", "vfork"):
                steps = f"1 {fork} 2 exec 4 end 8"
                self.assert_as_valgrind("", steps, {"p0": [spun(1, 8)]}, tool)
                self.assert_as_valgrind("--trace-children=yes", steps, {"p0": [spun(1, 8)], "p1": [spun(4)]}, tool)
        self.assert_as_valgrind("--trace-children=yes --trace-children-skip=x,*as_val*", steps, {"p0": [spun(1, 8)]})
        self.assert_as_valgrind("--trace-children=yes --instr-atstart=no", "start 1 exec 2 start 4", {"p0": [spun(4)]})

    def test_valgrinds_scripts_read_our_files(self):
        for name, steps in (("old", "outer"), ("new", "outer 50")):
            self.valgrind(LINK, "cachegrind", f"--cachegrind-out-file={name}", steps=steps)
        annotated = self.execute("cg_annotate", "--show=Ir", "--threshold=0", "old")
        self.assertEqual(annotated.stderr, "")
        self.assertRegex(annotated.stdout, rf"{spun(2, 1, 4):,} .*:spin\n")
        self.assertRegex(annotated.stdout, r"\n *2 \(.*\) +spin\(2\);")
        self.write("change", self.execute("cg_diff", "old", "new").stdout)
        self.assertRegex(self.execute("cg_annotate", "--show=Ir", "change").stdout, rf"{spun(50):,} .*:spin\n")

        for options in (["--toggle-collect=toggled_inner"], ["--dump-instr=yes", "--cache-sim=yes"]):
            inclusive = []
            for program in (REAL, LINK):
                self.execute(program, "--tool=callgrind", "--callgrind-out-file=calls", *options, "./as_valgrind",
                             "outer")
                annotated = self.execute("callgrind_annotate", "--inclusive=yes", "--show=Ir", "--threshold=100",
                                         "calls")
                inclusive.append(re.search(r"([\d,]+) \(.*:toggled_outer \[", annotated.stdout)[1])
            self.assertEqual(inclusive[1], inclusive[0])
            self.assertNotIn("malformed", annotated.stderr)

    def test_a_toggle_in_go_is_refused(self):
        program = self.build("compatibility/collect.go")
        refused = self.execute(LINK, "--tool=callgrind", "--toggle-collect=main.*", program, status=125)
        self.assertIn("is Go", refused.stderr)

    def test_the_cachegrind_engine_passes_over_the_link(self):
        self.env["PATH"] = f"{LINK.parent}:{self.env['PATH']}"
        self.assertIn("vgpreload", self.count("env", options=["--engine", "cachegrind"]).stdout)
        self.env["PATH"] = str(LINK.parent)
        refused = self.count("./as_valgrind", options=["--engine", "cachegrind"], status=125)
        self.assertIn("needs Valgrind", refused.stderr)


class Link(StandIn):
    def test_the_files_have_the_callers_process_id_and_nothing_else_is_written(self):
        for command in ([LINK], [WHITTLE, "valgrind"]):
            before = set(self.dir.iterdir())
            with subprocess.Popen([*command, "--tool=callgrind", "./as_valgrind", "ask"], cwd=self.dir, env=self.env,
                                  stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
                output, said = process.communicate()
            self.assertEqual(output, "1\n")
            self.assertEqual(set(self.dir.iterdir()) - before, {self.dir / f"callgrind.out.{process.pid}"})
            self.assertEqual({line.partition(" ")[0] for line in said.splitlines()}, {f"=={process.pid}=="})
        total = self.whittle_json("report", f"callgrind.out.{process.pid}")["totals"]["Ir"]
        self.assertIn(f"Collected : {total}\n", said)

    def test_logs(self):
        self.env["WHERE"] = "log"
        self.assertEqual(self.valgrind(LINK, "cachegrind", "--log-file=%q{WHERE}.%p", steps="fork 1 end").stderr, "")
        logs = {path.suffix[1:]: path.read_text() for path in self.dir.glob("log.*")}
        self.assertEqual(set(logs), {path.name for path in self.out.iterdir()})
        for pid, text in logs.items():
            self.assertRegex(text, rf"(?s)=={pid}== Command: ./as_valgrind fork.*Parent PID: \d+.*=={pid}== I   refs")
        self.assertEqual(self.valgrind(LINK, "cachegrind", "-q").stderr, "")
        self.assertIn("I   refs", self.valgrind(LINK, "cachegrind", "--log-fd=1").stdout)
        silent = self.valgrind(LINK, "cachegrind", "--child-silent-after-fork=yes", steps="fork 1 end")
        self.assertEqual(silent.stderr.count("I   refs"), 1)

    def test_standing_options(self):
        self.write("home/.valgrindrc", "--branch-sim=yes\n--memcheck:leak-check=full\n-q")
        self.env["VALGRIND_OPTS"] = "--cache-sim=no"
        self.assertEqual(self.valgrind(LINK, "cachegrind").stderr, "")
        self.assertEqual(self.files()["p0"][0].header["events"], "Ir Bc Bcm Bi Bim")
        self.write(".valgrindrc", "--branch-sim=no")
        self.valgrind(LINK, "cachegrind")
        self.assertEqual(self.files()["p0"][0].header["events"], "Ir")

    def test_cachegrinds_requests(self):
        self.valgrind(LINK, "cachegrind", "--instr-at-start=no", steps="1 start 2 cachegrind-start 4")
        self.assertEqual(self.spins(), {"p0": [spun(4)]})

    def test_a_forked_child_has_only_its_own_work(self):
        self.valgrind(LINK, "callgrind", steps="1 dump 2 fork 4 dump 8 end 16")
        self.assertEqual(self.spins(), {"p0.1": [spun(1)], "p0": [spun(2, 16)], "p1.1": [spun(4)], "p1": [spun(8)]})
        self.assertEqual(self.files()["p1.1"][0].inclusive["act", "spin"], spun(4))

    def test_the_command_lines_of_other_tools(self):
        gungraun = ("--error-exitcode=0", "--trace-children=yes", "--fair-sched=try", "--vgdb=no", *CACHES,
                    "--cache-sim=yes", "--dump-line=yes", "--dump-instr=no", "--combine-dumps=no",
                    "--separate-threads=yes", "--toggle-collect=*_outer", "--log-file=log.#%p")
        self.valgrind(LINK, "callgrind", *gungraun, steps="32 outer")
        self.assertEqual(self.spins(), {"p0": [], "p0-01": [spun(2, 1, 4)]})
        codspeed = ("-q", "--trace-children=yes", "--cache-sim=yes", *CACHES, "--read-inline-info=yes",
                    "--instr-atstart=no", "--separate-threads=no", "--combine-dumps=yes", "--dump-line=no",
                    "--trace-children-skip=*esbuild", "--fair-sched=yes")
        self.valgrind(LINK, "callgrind", *codspeed, steps="1 zero start 2 stop dump-at 4")
        self.assertEqual(self.spins(), {"p0": [spun(2), 0]})
        self.valgrind(LINK, "cachegrind", "--cache-sim=no", "--branch-sim=no")
        self.assertEqual(self.spins(), {"p0": [spun(1)]})

    def test_help_and_version(self):
        self.assertRegex(self.execute(LINK, "--version").stdout, r"^valgrind-3\.19\.0\S*whittle\n$")
        self.assertEqual(self.execute(LINK, "-h").stdout, self.whittle("help", "valgrind").stdout)


class Endings(StandIn):
    def test_it_ends_as_the_program_did(self):
        self.valgrind(LINK, "cachegrind", steps="1 fail", status=7)
        said = self.valgrind(LINK, "callgrind", steps="2 kill 4", status=-signal.SIGTERM).stderr
        self.assertIn("default action of signal 15 (SIGTERM)", said)
        self.assertEqual(self.spins(), {"p0": [spun(2)]})

    def test_a_signal_reaches_the_program(self):
        with subprocess.Popen([LINK, "-q", "--tool=cachegrind", "--cachegrind-out-file=counts", "cat"], cwd=self.dir,
                              env=self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
            process.stdin.write(b"ready\n")
            process.stdout.readline()
            process.terminate()
            self.assertEqual(process.wait(), -signal.SIGTERM)
        self.assertIn("summary:", (self.dir / "counts").read_text())

    def test_refusals_come_before_the_program_runs(self):
        for option, saying in (("--tool=massif", "massif"), ("--dump-before=main", "--dump-before"),
                               ("--callgrind-out-file=absent/out", "absent/out"),
                               ("--log-file=absent/log", "absent/log"),
                               ("--log-file=%q{UNSET}", "UNSET"), ("--log-fd=77", "77")):
            result = self.valgrind(LINK, "callgrind", option, steps="ask", status=1)
            self.assertIn(saying, result.stderr)
            self.assertEqual(result.stdout, "")
        self.execute(LINK, "--tool=callgrind", "absent", status=127)
        self.execute(LINK, "--tool=callgrind", self.write("text", ""), status=126)

    def test_lost_counts_are_reported_even_with_quiet(self):
        for options, steps, saying in (([], "exec ask", "add --trace-children=yes"),
                                       (["--toggle-collect=absent"], "1", "matches no function"),
                                       (["--callgrind-out-file=one"], "fork 1 end", "put %p in its name")):
            result = self.valgrind(LINK, "callgrind", "-q", *options, steps=steps)
            self.assertIn(saying, result.stderr)
            self.assertEqual(result.stdout, "0\n" if "ask" in steps else "")


if __name__ == "__main__":
    main()
