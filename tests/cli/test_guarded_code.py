"""Hot generated code is guarded and no longer compared. Every way to change it must still work, and count the same."""

import threading
from os import mkfifo

from guests import SIMULATIONS, GuestScenario
from scenario import main

STEADY = ("stores", "running_block", "reads", "futexes", "signal_frame", "remapping", "protections", "keys",
          "children", "links", "random_chain")
THREADED = ("other_thread", "racing_stores", "waiting_read")
OTHERS = ("thread_ids", "own_memory", "ring", "own_maps", "random_chain_with_signals")
REMOTE = ("remote_call", "remote_stopped", "remote_file", "remote_tracer")
EVENTS = ("Ir", "Dr", "Dw", "I1mr", "D1mr", "D1mw", "DLmr", "Bc", "Bcm")


class GuardedCode(GuestScenario):
    def setUp(self):
        super().setUp()
        self.guest = self.build("guarded_code.c", "-O1")

    def assert_passes(self, *cases, **how):
        self.count(self.guest, "watched", *cases, **how)
        report = self.report()
        self.assertTrue(report["complete"], report["warnings"])

    def test_every_change_is_seen_and_none_fails(self):
        self.execute(self.guest, "unwatched", *STEADY, *THREADED, *OTHERS, *REMOTE)
        self.assert_passes(*STEADY, *THREADED, *OTHERS, "mapping_limit")
        # Each of these ends guarding for the whole run.
        for case in REMOTE:
            with self.subTest(case=case):
                self.assert_passes(case)

    def test_guards_change_no_count_tick_path_or_event(self):
        def outcome(options, disabled):
            printed = self.count(self.guest, "unwatched", *STEADY, *THREADED, disabled=disabled,
                                 options=("--hermetic", "--schedule", "turns", *options)).stdout
            paths = self.whittle("export", self.profile, "--format", "folded").stdout if options else ""
            return printed, paths, self.rows(), self.by_address(EVENTS)

        for options in ((), SIMULATIONS):
            with self.subTest(options=options):
                self.assertEqual(outcome(options, ""), outcome(options, "guarded-code"))

    def test_signals_and_clearings_change_no_count(self):
        def generated(chain, disabled):
            self.count(self.guest, "unwatched", chain, "racing_stores", disabled=disabled)
            return [row["self"]["Ir"] for row in self.report("object")["rows"] if "[jit]" in row["name"]]

        expected = generated("random_chain", "guarded-code")
        self.assertGreater(sum(expected), 10_000_000)
        self.assertEqual(generated("random_chain_with_signals", ""), expected)
        self.assertEqual(generated("random_chain", "lasting-code"), expected)

    def test_a_change_from_outside_the_run_makes_the_profile_incomplete(self):
        def patch():
            process, address = map(int, (self.dir / "place").read_text().split())
            try:
                with open(f"/proc/{process}/mem", "r+b", buffering=0) as memory:
                    memory.seek(address)
                    memory.write(b"\2")
            finally:
                (self.dir / "done").write_text("")

        for name in ("place", "done"):
            mkfifo(self.dir / name)
        threading.Thread(target=patch, daemon=True).start()
        self.count(self.guest, "watched", "outside")
        report = self.report()
        self.assertFalse(report["complete"])
        self.assertIn("generated code was changed from outside the run", " ".join(report["warnings"]))


if __name__ == "__main__":
    main()
