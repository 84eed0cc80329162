"""The guests of tests/guests/behaviour. Each checks its own behaviour, and does known work in `spin`."""

from guests import GuestScenario


def spun(*rounds):
    return sum(2 * each + 1 for each in rounds)


KNOWN_COUNTS = {
    "addresses": spun(1),
    "alignment_check": spun(1),
    "changing_code": spun(1),
    "descriptors": spun(1, 1),
    "exit_while_busy": spun(100),
    "filters": spun(1, 1, 10),
    "forks_after_threads": 5 * spun(100, 10) + 3 * spun(1),
    "low_addresses": 6 * 13 * spun(1) + 2 * spun(10) + 200_000 * spun(100),
    "masked_waits": spun(1),
    "own_files": spun(1),
    "own_limits": 3 * spun(1),
    "patches_library": spun(1),
    "processes": spun(1000, 100, 10, 1000, 1000, 1, 1000),
    "rarer_ids": spun(20_000_000),
    "sees_itself": spun(1, 1),
    "short_threads": 5000 * spun(10),
    "signal_rules": 7 * spun(10),
    "stress": 24 * spun(20_000),
    "threads": spun(10_000_000, 20_000_000, 30_000_000, 40_000_000),
    "timer_signals": 20_000 * spun(5000),
}


class BehaviourScenario(GuestScenario):
    def assert_known_count(self, name):
        report = self.report()
        self.assertTrue(report["complete"], report["warnings"])
        self.assertEqual([row["self"]["Ir"] for row in report["rows"] if row["name"] == "spin"], [KNOWN_COUNTS[name]])

    def make_library_to_patch(self):
        self.write("library.c", '__asm__(".globl answer; answer: mov $1, %eax; ret");\n')
        self.execute("gcc", "-shared", "library.c", "-o", "library.so")
        self.execute("touch", "-d", "1 hour ago", "library.so")
