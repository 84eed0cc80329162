"""What the release's manual says of each command, beyond single options: daily use, verdicts and failures."""

import re

import released
from options_test import VARYING
from project import ADD_WORK, CONFIG
from side_by_side import SideBySide, as_csv, as_json, as_lines

SUMMARY = "2>&1 >/dev/null"  # `run` prints its JSON on standard error.


class Run(SideBySide):
    def test_it_ends_as_the_program_does_or_as_env_would(self):
        for words, status in (("-- ./app fail", 3), ("-- ./app crash", 134), ("-- ./input.txt", 126),
                              ("-- ./missing", 127), ("-o missing/out -- ./app", 125), ("missing", 2),
                              ("--region missing -- ./app", 125), ("--region mix -- ./app", 125),
                              ("--wait-for-start -- true", 125), ("--process missing -- ./app", 125),
                              ("--engine cachegrind --calls -- ./app", 125), ("--D1 1000,3,64 -- ./app", 125),
                              ("-- sh -c 'kill -KILL $$'", 137), ("--", 0)):
            self.compare(f"whittle run {words}", status=status)

    def test_the_program_keeps_its_streams_and_gets_the_documented_environment(self):
        self.compare("whittle run -- cat <input.txt", as_lines)
        self.compare("A=b whittle run --hermetic --env A --env C=d -- env", as_lines)
        self.compare("whittle run --hermetic -- sh -c 'date +%F; uname -n; nproc; echo $$'", as_lines)
        self.compare("whittle run --hermetic --seed 7 -- od -N 32 /dev/urandom", as_lines)

    def test_the_summary_tells_how_the_run_went(self):
        for mode, status in ("fail", 3), ("crash", 134), ("clock", 0), ("child", 0):
            self.compare(f"whittle run --hermetic --json -- ./app {mode} {SUMMARY}", as_json, status)
        self.compare(f"whittle run --json -- ./app thread {SUMMARY}", as_json, varying="/(totals|rows|varying_inputs)")
        self.compare(f"whittle run --json --repeat 3 -- sh -c 'echo >>out; while read x; do :; done <out' {SUMMARY}",
                     as_json)

    def test_the_loop_of_edit_run_and_diff(self):
        self.compare("whittle report", status=2)
        self.prepare("whittle run --hermetic --calls -- ./app")
        self.compare("whittle diff", status=2)
        self.prepare(f"{ADD_WORK}; make; whittle run --hermetic --calls -- ./app")
        for command in "diff", "diff --own-code", "annotate parse.c", "annotate --asm next_token", "report":
            self.compare(f"whittle {command} --json", as_json)
        self.compare("whittle annotate --limit 5 --json", as_json)
        self.compare("whittle report --by line --json # with a call graph", as_json)
        self.compare("whittle annotate --plain parse.c", as_lines)
        self.compare("whittle diff --html out.html; test -s out.html")

    def test_a_region_in_folded_functions(self):
        twins = "".join(f"__attribute__((noipa)) int {name}(int n) {{ return 7 * n; }}\n" for name in ("one", "other"))
        self.write("twins.c", twins + "int main(int n, char** words) { return one(n) != other(n); }\n")
        self.prepare("cc -g -O2 -ffunction-sections -fuse-ld=gold -Wl,--icf=all -o twins twins.c")
        self.compare("whittle run --region one -- ./twins # with folded functions")

    def test_the_tutorial(self):
        self.prepare("mkdir build")
        for line in re.findall(r"^\$ (whittle (?!time).*)", released.manual("tutorial.md"), re.M):
            if "avx512" in line:
                continue  # It fails on most machines, as the tutorial says.
            if line.startswith("whittle run"):
                self.compare(line)
            else:
                self.compare(f"{line} --json", as_json)


class Files(SideBySide):
    def test_cachegrind_and_callgrind_files(self):
        self.prepare("gzip -k callgrind.out.1234")
        for file in "cachegrind.out.1234", "callgrind.out.1234", "callgrind.out.1234.gz", "<(cat callgrind.out.1234)":
            for command in "report", "report --by line", "annotate", "diff cachegrind.out.1234":
                self.compare(f"whittle {command} {file} --json", as_json)

    def test_sizes(self):
        for files in "app", "parse.o", "libparse.a", "old/app new/app":
            for grouping in "section", "symbol", "file":
                self.compare(f"whittle size {files} --by {grouping} --json", as_json)

    def test_bad_input(self):
        self.prepare("whittle run -o run.whittle -- ./app; head -c 500 run.whittle >cut.whittle; : >empty")
        for file in "missing", "input.txt", "cut.whittle", "empty", "old":
            for command in "report", "diff run.whittle", "export --format folded", "size", "store merge":
                self.compare(f"whittle {command} {file}", status=2)
        for words in ("report --inclusive", "report --function parse", "report --event D1mr", "annotate missing",
                      "annotate cachegrind.out.1234 --asm", "export", "size", "bisect v1.0", "check", "store", "wrong"):
            self.compare(f"whittle {words}", status=2)

    def test_output_that_cannot_be_written(self):
        self.prepare("whittle run -- ./app")
        for words in ("export --format callgrind -o", "report --html", "history v1.0 --csv", "history v1.0 --svg",
                      "check --against main --markdown", "time --runs 2 true --export-json"):
            self.compare(f"whittle {words} missing/out", status=None)
        self.compare("whittle size app --json >/dev/full")


class Gate(SideBySide):
    def check(self, status, options=""):
        self.compare(f"whittle check --against main --json {options}", as_json, status)

    def test_verdicts(self):
        self.prepare("git switch --create topic")
        self.check(0)
        self.prepare(ADD_WORK)
        self.check(1)
        self.compare("whittle check --against main --markdown out.md || test -s out.md")
        self.compare("whittle diff main --json", as_json)
        self.check(0, "--max-increase 1000")
        self.check(1, "--max-increase 999")
        self.check(1, "--max-increase 5% --max-size-increase 0")
        self.check(0, "--event Sys")

    def test_trailers(self):
        for trailer, status in (("parse 2% (why)", 0), ("parse", 0), ("all Ir 1000", 0), ("all size 4096", 1),
                                ("parse 1", 1), ("other", 1)):
            self.prepare(f"git switch -C topic main; {ADD_WORK}; git commit -am Edit -m 'Whittle-Accept: {trailer}'")
            self.check(status)

    def test_changed_output_only_warns(self):
        self.prepare("sed -i 's/hash = 1/hash = 2/' parse.c")
        self.check(0)

    def test_what_cannot_be_measured(self):
        for edit in "echo 'not C' >>app.c", "sed -i 's/return 0/return 1/' app.c", "sed -i 's/return 0/abort()/' app.c":
            self.prepare(f"git checkout .; {edit}")
            self.check(125)
            self.compare("whittle check --against main --markdown out.md || test -s out.md; rm out.md")
            for command in "diff main", "run", "time --against main --runs 2":
                self.compare(f"whittle {command}", status=125)

    def test_mistakes(self):
        for command in "check --against", "diff", "history", "bisect v1.0", "time --against":
            self.compare(f"whittle {command} missing", status=2)
        self.compare("git clone --depth 1 file://$PWD out; cd out; whittle check --against HEAD~", status=2)
        self.prepare("rm -rf .git")
        self.compare("whittle check --against main", status=2)

    def test_several_benchmarks(self):
        self.write("whittle.toml", CONFIG + '[[benchmark]]\nname = "idle[*]"\ncommand = "true"\n')
        self.prepare(ADD_WORK)
        self.check(1)
        self.check(0, "--benchmark 'idle[*]'")
        for command in "run", "run 'idle[*]'":
            self.compare(f"whittle {command} --json", as_json)
        for command in "diff main", "history v1.0..v2.0", "bisect v1.0 v2.0":
            self.compare(f"whittle {command} --json", as_json)

    def test_a_header_that_the_rules_leave_out(self):
        self.write("probes.d", "provider app { probe start(); };\n")  # Its name is that of a record of dependencies.
        self.write("rounds.h", "#define ROUNDS 1000\n")
        self.prepare("sed -i -e '1i #include \"rounds.h\"' -e s/1000/ROUNDS/ parse.c; git add .; git commit -m More")
        self.prepare("git switch --create topic; sed -i s/1000/2000/ rounds.h; git commit -am Double")
        self.compare("whittle check --against main # with a header that the rules leave out")

    def test_a_program_that_is_built_already(self):
        self.write("whittle.toml", CONFIG.replace('build = "make"', 'inputs = ["app"]'))
        self.prepare(f"{ADD_WORK}; make")
        self.compare("whittle check --against main # with the program among the inputs")

    def test_a_benchmark_that_the_base_lacks(self):
        self.write("whittle.toml", CONFIG + '[[benchmark]]\nname = "added"\ncommand = "./added"\n')
        self.prepare("printf '\\tcp app added\\n' | sed -i '2r /dev/stdin' Makefile")
        self.compare("whittle check --against main # with a new benchmark", status=125)


class History(SideBySide):
    def test_tables_and_graphs(self):
        for points in "main", "main --event Bcm", "--series releases.toml":
            self.compare(f"whittle history {points} --json", as_json)
            self.compare(f"whittle history {points} --csv", as_csv)
            self.compare(f"whittle history {points} --svg | grep -o '</svg>'", as_lines)

    def test_a_renamed_function(self):
        self.prepare(f"sed -i s/next_token/advance/ parse.c; {ADD_WORK}; git commit -am Rename")
        self.compare("whittle history v2.0..main --json # with a renamed function", as_json)

    def test_bisect(self):
        self.compare("whittle bisect v1.0 v1.2 --json", as_json)
        self.compare("whittle bisect v2.0 v1.0", status=2)
        self.compare("whittle bisect v1.0 v2.0~", status=125)
        self.prepare(f"echo 'not C' >>app.c; git commit -am Break; sed -i '$d' app.c; {ADD_WORK}; git commit -am Both")
        self.compare("whittle bisect v2.0 main --json", as_json)


class Timing(SideBySide):
    def test_verdicts_and_exports(self):
        timing = "whittle time --runs 6 true 'sleep 0.2'"
        all_but_the_verdict = VARYING["time"].replace("baseline", "baseline|verdict")
        self.compare(f"{timing} --export-json -", as_json, varying=all_but_the_verdict)
        self.compare(f"{timing} --export-csv -", as_csv, varying=r"/\d+/\d+ (?!command)")
        self.compare(f"{timing} -u second --export-markdown - | sed -n 1,2p", as_lines)
        self.compare("whittle time --runs 2 -L n 1,2 'true {n}' --export-csv - | sed -n 1p", as_lines)
        self.compare("whittle time --runs 2 --json -- ./app input.txt", as_json, varying=VARYING["time"])

    def test_failures(self):
        for words in "false", "./missing", "--prepare false true", "", "-p true -p true -p true true true":
            self.compare(f"whittle time --runs 2 {words}", status=None)
        self.compare("whittle time --runs 2 -i --json './app fail' | grep -o 'exit_codes[^]]*'", as_lines)

    def test_an_interruption(self):
        for command in "clock -d 30", "time --runs 9999 'sleep 0.01'", "run -- ./app hang":
            self.compare(f"timeout --preserve-status -s INT 2 whittle {command}", status=130)

    def test_pg_test_timing(self):
        # Digits, and the rows of the histogram, depend on the moment.
        layout = "| tr -d 0-9 | tr -s ' ' | grep '[a-z]'"
        for command in "pg_test_timing -d 1", "pg_test_timing --dur=1 -c 50", "whittle clock -d 0.1 --format pg15":
            self.compare(f"{command} {layout}", as_lines)
        for words in "--help", "'-?'", "--version | cut -d ' ' -f 1,2":
            self.compare(f"pg_test_timing {words}", as_lines)
        for words in "-d 0", "-d x", "-d", "-c 101", "-c x", "extra", "--wrong":
            self.compare(f"pg_test_timing {words} 2>&1", as_lines, status=1)
