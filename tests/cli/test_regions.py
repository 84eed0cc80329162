"""Counting a part of a program: `--region`, whittle.h and Valgrind's requests."""

from guests import GuestScenario
from scenario import ROOT, main


class Regions(GuestScenario):
    def assert_spun(self, expected, program, *options, arguments=()):
        """That exactly these calls of the guests' `spin`, given by their arguments, were counted."""
        self.count(program, *arguments, options=options)
        self.assertEqual(self.rows("symbol")["spin"]["self"]["Ir"], sum(1000 * each + 2 for each in expected))

    def regions(self):
        """Each region's thousands of instructions, and its entries."""
        report = self.report("region")
        self.assertEqual(sum(row["self"]["Ir"] for row in report["rows"]), report["totals"]["Ir"])
        return {row["name"]: (row["self"]["Ir"] // 1000, row["entries"])
                for row in report["rows"] if not row["name"].startswith("(")}

    def test_ten_times_the_set_up_changes_no_region(self):
        program = self.build("regions/setup.c")
        for options in (["--region", "work"], ["--region", "named"], ["--wait-for-start"]):
            totals = []
            for setup in (200, 2000):
                self.assert_spun([7], program, *options, arguments=[setup])
                totals.append(self.report()["totals"])
            self.assertEqual(totals[0], totals[1])
            self.assertLess(totals[0]["Ir"], 7050)

    def test_a_function_is_counted_from_its_first_instruction_to_its_return(self):
        self.count(self.build("regions/setup.c", "-DWHITTLE_DISABLE"), 3, options=["--region", "spin"])
        self.assertEqual(self.report()["totals"]["Ir"], 3002 + 1002 + 7002 + 100_002)

    def test_stop_stops_even_without_waiting_for_start(self):
        self.assert_spun([3, 1, 7], self.build("regions/setup.c"), arguments=[3])

    def test_the_header_does_nothing_natively_and_can_be_compiled_out(self):
        self.execute(self.build("regions/setup.c", "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"), 1)
        self.assert_spun([3, 1, 7, 100], self.build("regions/setup.c", "-DWHITTLE_DISABLE"), arguments=[3])

    def test_what_never_ran_is_an_error(self):
        program = self.build("regions/setup.c", "-DWHITTLE_DISABLE")
        for options, saying in ((["--region", "idle"], "idle never ran"), (["--region", "absent"], "absent never ran"),
                                (["--region", "work", "--region", "idle"], "idle never ran"),
                                (["--wait-for-start"], "never asked to start"), (["--process", "x"], "no process")):
            self.assertIn(saying, self.count(program, 1, options=options, status=125).stderr)
            self.assertFalse(self.profile.exists())

    def test_an_inlined_function_is_refused(self):
        result = self.count(self.build("regions/setup.c"), 1, options=["--region", "inlined"], status=125)
        self.assertIn("inlined into main", result.stderr)

    def test_without_debug_information_it_warns_of_inlined_copies(self):
        self.write("plain.c", "int f(void) { return 0; }\nint main(void) { return f(); }\n")
        for flags, warns in (("-g0", True), ("-g", False)):
            self.execute("gcc", flags, "plain.c", "-o", "plain")
            printed = self.whittle("run", "--region", "f", "--", "./plain").stderr
            self.assertEqual("misses any copies" in printed, warns)

    def test_a_function_in_another_pid_namespace(self):
        if self.execute("unshare", "-Urpf", "true", status=None).returncode != 0:
            self.skipTest("this machine allows no new namespaces")
        self.build("regions/setup.c")
        self.assert_spun([7, 7], "sh", "--region", "work", arguments=["-c", "./setup 1; unshare -Urpf ./setup 1"])

    def test_a_file_that_cannot_be_read_makes_the_run_incomplete(self):
        self.build("regions/setup.c")
        script = "./setup 1; cp setup copy; exec 5<copy; rm copy; /proc/self/fd/5 1"
        self.count("sh", "-c", script, options=["--region", "work"])
        report = self.report()
        self.assertFalse(report["complete"])
        self.assertIn("copy (deleted) is gone", " ".join(report["warnings"]))

    def test_a_function_that_is_only_in_such_a_file_is_not_taken_for_a_wrong_name(self):
        self.build("regions/setup.c")
        script = "exec 5<setup; rm setup; /proc/self/fd/5 1"
        said = self.count("sh", "-c", script, options=["--region", "work"], status=125).stderr
        self.assertIn("setup (deleted) is gone", said)
        self.assertNotIn("check the name", said)

    def test_a_function_of_a_library(self):
        self.count("seq", 3, options=["--region", "setlocale"])
        self.assertEqual(list(self.regions()), ["setlocale"])
        self.assertIn("_nl_find_locale", self.rows("symbol"))

    def test_hundreds_of_entries_and_children(self):
        program = self.build("regions/many_changes.c")
        self.assert_spun([1] * 300, program, "--region", "work", arguments=["plain"])
        self.assert_spun([2] * 300, program, "--region", "work_in_a_child", arguments=["vfork"])
        self.assert_spun([3, 2] * 300, program, arguments=["vfork"])

    def test_nesting_and_recursion(self):
        program = self.build("regions/nesting.c")
        self.count(program)
        self.assertEqual(self.regions(), {"around": (10, 1), "around/inner": (4, 2), "inner": (2, 1),
                                          "recursive": (5, 5), "unended": (self.regions()["unended"][0], 1)})
        self.assert_spun([10, 2, 2], program, "--region", "outer")
        self.assertEqual(self.regions(), {"outer": (0, 1), "outer/around": (10, 1), "outer/around/inner": (4, 2)})

    def test_a_function_and_a_named_region_may_share_a_name(self):
        self.assert_spun([2, 2, 2], self.build("regions/nesting.c"), "--region", "inner")

    def test_every_way_out_ends_a_region(self):
        for flags in (["-O0"], ["-O2", "-static"]):
            program = self.build("regions/leaving.cpp", *flags)
            for name, spins in (("tail_calls", [1, 2]), ("throws", [3, 3]), ("catches", [3, 4]), ("jumps", [5]),
                                ("recurses", [1] * 7)):
                with self.subTest(name, flags=flags):
                    self.assert_spun(spins * 3, program, "--region", name)
        self.assertEqual(self.regions(), {"recurses": (21, 3)})
        self.count(program)
        self.assertLess(self.regions()["guarded"], (100, 0))

    def test_a_handler_on_another_stack_is_inside_the_region(self):
        self.assert_spun([1, 2] * 2, self.build("regions/other_stacks.c"), "--region", "interrupted")

    def test_a_jump_out_of_a_handler_ends_its_region(self):
        self.assert_spun([4] * 2, self.build("regions/other_stacks.c"), "--region", "escapes")

    def test_a_coroutine_is_inside_the_region_that_switched_to_it(self):
        program = self.build("regions/other_stacks.c")
        self.assert_spun([20, 3], program, "--region", "resumes")
        self.assert_spun([20, 3, 100, 10], program, "--region", "yields")

    def test_a_region_is_its_threads_alone(self):
        program = self.build("regions/threads.c", "-DWHITTLE_DISABLE")
        self.assert_spun([5, 5], program, "--region", "task")
        self.assertEqual(self.regions(), {"task": (10, 2)})
        self.assert_spun([5, 1], program, "--region", "starts_threads")

    def test_start_and_stop_hold_for_all_threads(self):
        self.assert_spun([100, 100, 5, 5, 1], self.build("regions/threads.c"), "--wait-for-start")

    def test_a_region_follows_fork_and_exec(self):
        program = self.build("regions/threads.c", "-DWHITTLE_DISABLE")
        self.assert_spun([20, 30], program, "--region", "starts_processes")
        self.assertEqual(self.regions()["starts_processes"][1], 1)

    def test_valgrinds_requests(self):
        program = self.build("regions/valgrind_requests.c")
        for way, spins in (("cachegrind", [1]), ("toggle", [2, 2]), ("dump", [3, 5])):
            self.assert_spun(spins, program, "--wait-for-start", arguments=[way])
        self.assertEqual(self.regions(), {"first": (3, 1), "second": (5, 1)})

    def test_a_dump_can_be_chosen(self):
        program = self.build("regions/valgrind_requests.c")
        for name, thousands in (("first", 3), ("second", 5)):
            self.assert_spun([thousands], program, "--wait-for-start", "--region", name, arguments=["dump"])
            self.assertEqual(self.regions()[name], (thousands, 1))
        refusal = self.count(program, "dump", options=["--region", "first", "--calls"], status=125).stderr
        self.assertIn("cannot pick out a dump", refusal)

    def test_coroutines_that_are_in_the_function_at_once(self):
        program = self.build("regions/coroutines.c")
        # What a coroutine does after the function is within the region while another is still inside.
        for stacks in ("guarded", "heap"):
            for order, others_inside in (("001122", 0), ("012012", 2), ("210210", 2), ("021120", 2), ("100212", 2)):
                with self.subTest(stacks=stacks, order=order):
                    self.assert_spun([1, 1000] * 3 + [16] * others_inside, program, "--region", "handle",
                                     arguments=[stacks, order])
                    self.assertTrue(self.report()["complete"])
                    self.assertEqual(self.regions()["handle"][1], 3)

    def test_a_coroutine_that_cannot_be_followed_makes_the_run_incomplete(self):
        program = self.build("regions/coroutines.c")
        for arguments in (("stack", "0101"), ("stack", "1010"), ("guarded", "00t")):
            self.count(program, *arguments, options=["--region", "handle"])
            self.assertFalse(self.report()["complete"], arguments)
            self.assertIn("in a coroutine could not be followed", " ".join(self.report()["warnings"]))

    def test_the_size_of_a_frame_changes_no_row(self):
        for size in (64, 4096, 100_000):
            program = self.build("regions/large_frames.c", f"-DFRAME_BYTES={size}", "-Wl,-z,now")
            self.count(program, options=["--region", "outer", "--region", "inner"])
            self.assertEqual(self.regions(), {"outer": (2, 2), "outer/inner": (9, 1)}, size)
            self.assertTrue(self.report()["complete"])

    def test_code_keeps_its_names_and_regions_when_it_moves(self):
        program = self.build("regions/moves_its_code.c")
        for how in ("not", "remapping", "filling", "shared", "in another place"):
            for options in ((), ("--region", "work"), ("--calls",)):
                self.count(program, how, options=options)
                self.assertEqual(self.rows()["work"]["self"]["Ir"], 201 + 2001, (how, options))

    def test_a_glob_picks_functions_named_regions_and_dumps(self):
        program = self.build("regions/globs.cpp")
        for glob, spun in (("read_*", [4, 1, 2]), ("json::*", [4, 1, 2]), ("read_w?rd", [1, 2]),
                           ("read_*(*, int)", [2]), ("step *", [32, 32]), ("last*", [64])):
            self.assert_spun(spun, program, "--region", glob)
        self.assertIn("never ran", self.count(program, options=["--region", "absent*"], status=125).stderr)

    def test_the_functions_of_a_glob_share_a_region(self):
        self.count(self.build("regions/globs.cpp"), options=["--region", "read_*", "--calls", "--cache-sim"])
        self.assertEqual(self.regions()["all so far/read_*"], (7, 2))
        for first, second in (("read_list", "read_*"), ("read_*", "read_list")):
            self.assert_spun([4, 1, 2], self.dir / "globs", "--region", first, "--region", second)

    def test_the_very_name_of_a_function_is_no_glob(self):
        program = self.build("regions/globs.cpp")
        self.assert_spun([1], program, "--region", "read_word(char const*)")
        self.assert_spun([8], program, "--region", "operator*")
        self.assertNotIn("malloc", self.rows())  # As a glob it would match libstdc++'s `operator new`.

    def test_a_region_with_the_very_name_of_a_glob_gets_a_warning_of_others(self):
        source = self.write("two.c", '#include <whittle.h>\nint main(void) { WHITTLE_REGION_BEGIN("a*b"); '
                                     'WHITTLE_REGION_END(); WHITTLE_REGION_BEGIN("a+b"); WHITTLE_REGION_END(); }')
        self.count(self.build(source), options=["--region", "a*b"])
        self.assertIn("also counts a+b", " ".join(self.report()["warnings"]))

    def test_a_glob_that_would_miss_an_inlined_copy_is_refused(self):
        program = self.build("regions/globs.cpp", "-DINLINED")
        for glob in ("read_*", "json::*"):
            self.assertIn("inlined into main", self.count(program, options=["--region", glob], status=125).stderr)

    def test_the_sqlite_workload_marks_its_phases(self):
        self.execute(ROOT / "examples/sqlite/build.sh")
        self.count(ROOT / "build/sqlite/workload", "--size", 1)
        regions = self.regions()
        self.assertGreater(len(regions), 5)
        self.assertGreater(1000 * sum(cost for cost, _ in regions.values()), 0.9 * self.report()["totals"]["Ir"])


if __name__ == "__main__":
    main()
