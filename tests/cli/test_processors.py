"""`--cpus`: every source gives a hermetic program the same number of processors."""

import shutil
import unittest

from guests import GuestScenario
from scenario import WHITTLE, main


class ProcessorScenario(GuestScenario):
    def seen(self, cpus, *command):
        return self.count(*command, options=["--hermetic", "--cpus", cpus]).stdout


class Sources(ProcessorScenario):
    def test_all_agree(self):
        program = self.build("hermetic/processors.c", "-fopenmp")
        for cpus in 1, 3, 12, 64:
            answers = dict(line.split() for line in self.seen(cpus, program).splitlines())
            self.assertEqual(len(answers), 8)
            if cpus == 1:
                del answers["stat"]  # It is the real file then.
            self.assertEqual(answers, dict.fromkeys(answers, str(cpus)))

    def test_children_see_the_same(self):
        self.assertEqual(self.seen(5, "sh", "-c", "nproc; nproc --all; cat /sys/devices/system/cpu/online"),
                         "5\n5\n0-4\n")

    def test_a_control_groups_quota_is_hidden(self):
        in_own_mounts = "unshare", "--map-root-user", "--mount"
        if self.execute(*in_own_mounts, "true", status=None).returncode != 0:
            self.skipTest("needs a mount namespace")
        script = """mount -t tmpfs mock /sys/fs/cgroup; echo 150000 100000 >/sys/fs/cgroup/cpu.max
                    "$0" run -q --hermetic --cpus 4 -- cat /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu.cfs_quota_us"""
        result = self.execute(*in_own_mounts, "sh", "-ec", script, WHITTLE, status=1)
        self.assertEqual(result.stdout, "max 100000\n")
        self.assertIn("cpu.cfs_quota_us: No such file", result.stderr)

    def test_the_option_needs_hermetic_and_a_number_in_range(self):
        self.assertIn("without --hermetic", self.whittle("run", "--cpus", 2, "--", "true", status=125).stderr)
        for cpus in 0, 65:
            refused = self.whittle("run", "--hermetic", "--cpus", cpus, "--", "true", status=125)
            self.assertIn("--cpus takes a number from 1 to 64", refused.stderr)

    def test_diff_warns_of_another_number_or_schedule(self):
        for name, options in {"plain": ["--hermetic"], "same": ["--hermetic", "--cpus", 1, "--schedule", "free"],
                              "other": ["--cpus", 2, "--schedule", "turns"]}.items():
            self.whittle("run", "-o", name, *options, "--", "true")
        self.assertEqual(self.whittle_json("diff", "plain", "same")["mismatches"], [])
        self.assertEqual(self.whittle_json("diff", "plain", "other")["mismatches"],
                         [{"aspect": "options", "detail": "--cpus=2, --schedule=turns only in the new"}])


class Languages(ProcessorScenario):
    def test_go(self):
        source = self.write("cpus.go", 'package main\n\nimport ("fmt"; "runtime")\n\n'
                                       "func main() { fmt.Println(runtime.NumCPU()) }\n")
        self.assertEqual(self.seen(6, self.build(source)), "6\n")

    @unittest.skipUnless(shutil.which("rustc"), "needs rustc")
    def test_rust(self):
        source = self.write("cpus.rs", 'fn main() { println!("{}", std::thread::available_parallelism().unwrap()); }')
        self.assertEqual(self.seen(2, self.build(source)), "2\n")

    def test_node(self):
        self.assertEqual(self.seen(6, "node", "-p", "os.cpus().length"), "6\n")

    def test_java(self):
        self.write("Cpus.java", "class Cpus { public static void main(String[] arguments) {"
                                "System.out.println(Runtime.getRuntime().availableProcessors()); } }")
        self.execute("javac", "Cpus.java")
        self.assertEqual(self.seen(2, "java", "-XX:-UsePerfData", "Cpus"), "2\n")


if __name__ == "__main__":
    main()
