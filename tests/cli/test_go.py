"""Go programs are named and counted rightly, whichever release of Go is on PATH."""

from guests import GuestScenario
from scenario import ROOT, main


class WithC(GuestScenario):
    def count_in_mix(self, *flags):
        program = self.build(ROOT / "tests/programs/with_c.go", *flags)
        if ".gopclntab" not in self.execute("readelf", "-SW", program).stdout:
            self.skipTest("this release leaves its table of functions without a section")
        self.count(program)
        return self.rows()["main.mix"]["self"]["Ir"]

    def test_a_function_has_the_same_count_without_the_symbol_table(self):
        for mode in ("exe", "pie"):
            with self.subTest(mode):
                with_symbols = self.count_in_mix(f"-buildmode={mode}")
                self.assertGreater(with_symbols, 15 * 3)
                self.assertEqual(self.count_in_mix(f"-buildmode={mode}", "-ldflags=-s"), with_symbols)


if __name__ == "__main__":
    main()
