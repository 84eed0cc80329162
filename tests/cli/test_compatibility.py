"""Real programs give the same output and status under whittle as natively, and are counted whole."""

import re
import shutil
import sys

from guests import GUESTS, PYTHON, GuestScenario
from programs import PROGRAM
from scenario import BUILD, ROOT, main

sys.path.append(str(ROOT / "scripts"))
import postgres  # noqa: E402

SOURCES = GUESTS / "compatibility"


class Compatibility(GuestScenario):
    def same(self, *command, status=0, processes=(), options=(), **how):
        """Returns the output."""
        native = self.execute(*command, status=status, **how)
        counted = self.count(*command, options=options, status=status if status >= 0 else 128 - status, **how)
        self.assertEqual((counted.stdout, counted.stderr), (native.stdout, native.stderr))
        self.assertNotEqual(native.stdout, "")
        report = self.report("process")
        self.assertEqual(report["complete"], status >= 0, report["warnings"])
        self.assertLessEqual(set(processes), {row["name"] for row in report["rows"] if row["self"]["Ir"] > 0})
        return native.stdout

    def same_script(self, script, **how):
        return self.same("bash", "-euo", "pipefail", "-c", script, **how)

    def test_sqlite3(self):
        self.same("sqlite3", input="""
            create table t as select value n, hex(value * value) h from generate_series(1, 20000);
            create index by_h on t(h);
            select count(*), avg(n), max(h) from t where h like '31%';
            select missing from t;""", status=1)

    def test_gzip(self):
        self.write("text", "".join(f"{number * number}\n" for number in range(50_000)))
        self.same_script("gzip -9 <text | tee packed | cksum; gzip -d <packed | cmp - text", processes=["gzip"])

    def test_cc1plus(self):
        self.write("unit.cpp", "#include <initializer_list>\ntemplate <class T> T sum(std::initializer_list<T> all) {"
                               " T total{}; for (T each : all) total += each; return total; }\n"
                               "double f(double x) { return sum({x, x * x, 3.0}); }")
        self.same("g++", "-O2", "-S", "-o", "-", "unit.cpp", processes=["cc1plus"])

    def test_coreutils(self):
        self.same_script("""
            rm -rf tree; mkdir -p tree/inner; seq 20000 | sort -r --parallel=2 >tree/numbers
            cp -a tree/numbers tree/inner; ln -s numbers tree/link; touch -d 2001-02-03 tree/numbers
            ls -R tree; stat -c '%s %y' tree/numbers; sha256sum tree/link; factor 600851475143; nproc; id -u
            dd if=tree/link bs=7 count=3 status=none | od -c; split -l 15000 --filter='wc -l' tree/link
            env -i A=b printenv; timeout 0.05 sleep 100 || echo $?; cat absent""",
                         status=1, processes=["sort", "cp", "factor", "timeout"])

    def test_sbcl_which_wants_the_code_caches_addresses(self):
        self.write("sum.lisp", """(defun total (n) (loop for each below n sum (length (make-list 100))))
                                  (print (total 100000)) (sb-ext:gc :full t) (print (ignore-errors (car (read))))""")
        self.same_script("echo 5 | sbcl --script sum.lisp", processes=["sbcl"])

    def test_bash_pipelines(self):
        self.write("plain", "echo a script without a first line\n").chmod(0o755)
        self.same_script("""
            trap 'echo trapped' USR1; kill -USR1 $$; ./plain
            yes | head -3 | tr y n || echo "${PIPESTATUS[@]}"
            diff <(seq 3) <(seq 4) || echo "$(echo nested $(echo twice))"
            coproc cat; echo round trip >&"${COPROC[1]}"; read -r line <&"${COPROC[0]}"; echo "$line"
            (exit 5) & wait $! || echo $?
            ls /proc/self/fd; readlink /proc/self/exe; tr '\\0' ' ' </proc/$$/cmdline; ulimit -a
            exec sh -c 'exit 7'""", status=7, processes=["yes", "diff", "sh"])

    def test_an_exec_by_descriptor(self):
        self.write("script", "#!/bin/sh\necho $0\n").chmod(0o755)
        self.assertEqual(self.same(PYTHON, "-I", "-S", "-uc", """if True:
            import os
            script = os.open("script", os.O_RDONLY)
            try:
                os.execve(script, ["script"], {})
            except FileNotFoundError:
                print("closed too soon")
            os.set_inheritable(script, True)
            os.execve(script, ["script"], {})"""), "closed too soon\n/dev/fd/3\n")

    def test_a_32_bit_child_runs_natively_and_the_profile_says_so(self):
        self.write("small.s", ".globl _start\n_start: mov $1, %eax\nmov $9, %ebx\nint $0x80\n")
        self.execute("gcc", "-m32", "-nostdlib", "-static", "small.s", "-o", "small")
        if self.execute("sh", "-c", "./small", status=None).returncode != 9:
            self.skipTest("this kernel runs no 32-bit programs")
        self.assertEqual(self.count("sh", "-c", "./small; echo $?").stdout, "9\n")
        self.assertFalse(self.report()["complete"])
        self.assertIn("./small is a 32-bit program", "".join(self.report()["warnings"]))

    def test_many_mappings_never_overlap_and_fill_each_others_gaps(self):
        self.same(self.build("compatibility/mappings.c"))

    def test_other_ways_to_link(self):
        for flag in ("-static-pie", "-pg"):
            self.same(self.build("compatibility/sanitized.c", flag), "nothing")

    def test_make_with_gcc(self):
        for name, text in PROGRAM.items():
            self.write(name, text)
        self.write("Makefile", "CFLAGS = -O2\nmain: main.o mix.o\n")
        self.same_script("rm -f main *.o; make -s -j2; make; ./main; cksum main", processes=["make", "cc1", "as", "ld"])

    def test_git(self):
        self.env.update(GIT_CONFIG_GLOBAL="/dev/null", GIT_CONFIG_SYSTEM="/dev/null")
        for role in ("AUTHOR", "COMMITTER"):
            self.env.update({f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.com",
                             f"GIT_{role}_DATE": "2020-01-01T00:00Z"})
        self.same_script("""
            rm -rf first second; git init -q -b main first; cd first
            for size in 100 200; do seq $size >numbers; git add .; git commit -qm "Count to $size"; done
            git clone -q --no-local . ../second; cd ../second; git fsck; git log --stat; git grep 177""",
                         processes=["git", "git-upload-pack"])

    def test_python_with_threads_and_subprocesses(self):
        for options in ([], ["--hermetic"]):
            self.same(PYTHON, "-B", SOURCES / "workers.py", options=options, processes=["python3", "tr"])

    def test_go_with_preemption_and_collection(self):
        program = self.build("compatibility/collect.go")
        for options in (["--hermetic"], []):
            self.assertIn("nil pointer", self.same(program, options=options))
        self.assertIn("SIGURG", [each["name"] for each in self.report()["varying_inputs"]])

    def test_rust_with_threads_and_a_panic(self):
        self.same(self.build("compatibility/panic.rs"), status=101)
        self.assertEqual(len(self.report("thread")["rows"]), 6)

    def test_cpp_exceptions(self):
        self.same(self.build("compatibility/exceptions.cpp"), status=-6)

    def assert_generated_code_ran(self):
        self.assertGreater(self.rows("object")["[jit]"]["self"]["Ir"], 10_000_000)

    def test_node(self):
        for options in ([], ["--hermetic"]):
            self.same("node", SOURCES / "hot.js", options=options, status=3, processes=["echo"])
            self.assert_generated_code_ran()

    def test_java(self):
        self.execute("javac", "-d", ".", SOURCES / "Hot.java")
        for options in ([], ["--hermetic"]):
            self.assertIn("StackOverflowError", self.same("java", "-cp", ".", "Hot", options=options, status=4))
            self.assert_generated_code_ran()

    def test_address_sanitizer(self):
        program = self.build("compatibility/sanitized.c", "-fsanitize=address")
        self.env["ASAN_OPTIONS"] = "symbolize=0"
        self.same(program, "nothing")
        self.same(program, "nothing", options=["--hermetic"])
        for wrong, saying in (("overflow", "heap-buffer-overflow"), ("leak", "8 byte(s) leaked")):
            native, counted = (run(program, wrong, status=1) for run in (self.execute, self.count))
            self.assertIn(saying, counted.stderr)
            self.assertEqual(*(re.findall("SUMMARY.*", result.stderr) for result in (native, counted)))
            self.assertTrue(self.report()["complete"])


# Hermetic process IDs mean nothing outside the run, so the server is stopped from inside it.
SERVE_AND_BENCHMARK = """
    bin=$1; shift
    "$bin/postgres" -D data --fsync=off "$@" 2>>server.log &
    until "$bin/pg_isready" --quiet; do kill -0 $!; sleep 0.2; done
    "$bin/pgbench" --initialize --init-steps=dtGp --quiet 2>/dev/null
    "$bin/pgbench" --client=2 --jobs=2 --transactions=50 --random-seed=1 --no-vacuum 2>&1 | grep processed
    "$bin/psql" -XAtc 'select count(*), sum(delta) = (select sum(abalance) from pgbench_accounts) from pgbench_history'
    "$bin/psql" -XAtc 'set statement_timeout = 50' -c 'select pg_sleep(100)' 2>&1 || true
    "$bin/pg_ctl" stop --pgdata data --silent
    wait $!
"""


class PostgreSQL(GuestScenario):
    @classmethod
    def setUpClass(cls):
        cls.cluster = cls.enterClassContext(postgres.Cluster(postgres.find()))
        for name in ("whittle", "whittle-runtime"):  # The cluster's user may have no way into the build folder.
            shutil.copy(BUILD / name, cls.cluster.folder)

    def wrapper(self, *options):
        return [self.cluster.folder / "whittle", "run", "-q", "--no-source", "-o", "profile", *options, "--"]

    def processes(self):
        report = self.whittle_json("report", self.cluster.folder / "profile", "--by", "process")
        self.assertTrue(report["complete"], report["warnings"])
        return [row["name"] for row in report["rows"]]

    def serve_and_benchmark(self, *options):
        cluster = self.cluster
        variables = [f"--env={name}" for name in cluster.environment()]
        output = cluster.run(*self.wrapper(*variables, *options), "sh", "-ec", SERVE_AND_BENCHMARK, "sh",
                             cluster.program("postgres").parent, *cluster.server_options())
        self.assertEqual(output.splitlines(), ["number of transactions actually processed: 100/100", "100|t", "SET",
                                               "ERROR:  canceling statement due to statement timeout"])

    def test_a_server_under_a_native_pgbench(self):
        with self.cluster.running({"fsync": "off"}, self.wrapper()):
            self.cluster.client("pgbench", "--initialize")
            self.assertIn("processed: 200/200", self.cluster.client("pgbench", "--client=4", "--transactions=50"))
            self.assertEqual(self.cluster.sql("set force_parallel_mode = on", "select count(*) from pgbench_accounts"),
                             "100000")
        self.assertGreater(self.processes().count("postgres"), 10)

    def test_a_hermetic_server_and_client(self):
        self.serve_and_benchmark("--hermetic")
        self.assertLessEqual({"sh", "postgres", "pgbench"}, set(self.processes()))

    def test_the_server_without_its_client(self):
        self.serve_and_benchmark("--process", "postgres")
        self.assertEqual(set(self.processes()), {"postgres"})


if __name__ == "__main__":
    main()
