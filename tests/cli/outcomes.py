"""Shows that a part of the engine changes nothing but speed, by running with and without it."""

from guests import PYTHON, GuestScenario

TURNS = ("--hermetic", "--schedule", "turns")
THREADED_PYTHON = (PYTHON, "-I", "-S", "-c", """if True:
    import threading
    order = []
    def work(name):
        for number in range(40):
            order.append((name, len({str(each * number): each for each in range(1000)})))
    threads = [threading.Thread(target=work, args=[name]) for name in "ab"]
    [thread.start() for thread in threads], [thread.join() for thread in threads], print(order)""")


class SameOutcome(GuestScenario):
    maxDiff = None
    switch = None  # The part's name in WHITTLE_DISABLE.
    ways = ("",)  # Values of WHITTLE_DISABLE that leave it on.

    def outcome(self, *command, options, disabled):
        """What the program printed, and every event by address, region and call path. Ticks decide the switches."""
        printed = self.count(*command, options=options, disabled=disabled, encoding="latin-1").stdout
        report = self.report("region" if "--region" in options else "thread")
        self.assertTrue(report["complete"], report["warnings"])
        events_by_path = report["totals"] if "--calls" in options else ()
        exports = [("callgrind",), *(("folded", "--event", event) for event in events_by_path)]
        exported = [sorted(self.whittle("export", self.profile, "--format", *each).stdout.splitlines())
                    for each in exports]
        return printed, report["rows"], self.by_address(report["totals"]), exported

    def assert_changes_nothing(self, *command, options, ways=None):
        expected = self.outcome(*command, options=options, disabled=self.switch)
        for disabled in ways or self.ways:
            with self.subTest(command=command, options=options, disabled=disabled):
                self.assertTrue(self.outcome(*command, options=options, disabled=disabled) == expected)
