"""Lint notices an include that runs the wrong way, and knowledge of x86 outside its folders."""

import sys
import unittest
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "scripts"))
from layers import ROOT, SIGNS_OF_X86, X86_EXCEPTIONS, faults  # noqa: E402

X86_LINES = ('#include "x86/linkage.h"', "return x86::elf_machine;", "using namespace whittle::x86;",
             "#include <Zydis/Zydis.h>", "type == R_X86_64_JUMP_SLOT", "machine == EM_X86_64",
             "constexpr Architecture ours{62};", "#if defined(__x86_64__)", "#include <immintrin.h>",
             "#include <x86intrin.h>", "#include <cpuid.h>", "__builtin_ia32_rdtsc()", 'asm("nop");', "asm volatile",
             '__asm__ __volatile__("pause");')


class Direction(unittest.TestCase):
    def test_a_file_may_include_its_own_layer_earlier_ones_and_libraries(self):
        text = '#include "symbols/dwarf/a.h"\n#include "symbols/elf/a.h"\n#include "base/a.h"\n#include <fmt/core.h>'
        self.assertEqual(faults("symbols/dwarf/a.cpp", text), [])

    def test_a_later_layer_is_a_fault_with_its_line(self):
        for later in ("symbols/dwarf/a.h", "cli/a.h", "nowhere/a.h"):
            [fault] = faults("symbols/elf/a.cpp", f'#include "base/a.h"\n#  include "{later}"')
            self.assertIn(f"src/symbols/elf/a.cpp:2: symbols/elf may not include {later}", fault)

    def test_angle_brackets_hide_nothing(self):
        self.assertEqual(len(faults("base/a.cpp", "#include <cli/command.h>")), 1)

    def test_a_placed_file_has_the_layer_of_its_place(self):
        self.assertEqual(faults("cli/main.cpp", '#include "cli/commands/commands.h"'), [])
        self.assertEqual(len(faults("cli/parser.cpp", '#include "cli/commands/commands.h"')), 1)

    def test_a_new_folder_must_be_listed(self):
        [fault] = faults("base/extra/a.cpp", "")
        self.assertIn("add it to LAYERS", fault)


class X86(unittest.TestCase):
    def test_each_sign_is_a_fault_outside_its_folders(self):
        for line in X86_LINES:
            with self.subTest(line):
                [fault] = faults("clock/a.cpp", f"\n{line}")
                self.assertIn("src/clock/a.cpp:2: only src/x86 and src/engine", fault)
                self.assertEqual(faults("x86/a.cpp", line) + faults("engine/launcher/a.cpp", line), [])

    def test_words_for_the_user_are_no_signs(self):
        self.assertEqual(faults("cli/a.cpp", '{"--asm", "needs x86-64; try --asm"}, Architecture{machine}'), [])

    def test_an_exception_allows_only_its_own_signs(self):
        self.assertEqual(faults("profile/sections.cpp", "EM_X86_64"), [])
        self.assertEqual(len(faults("profile/sections.cpp", "x86::elf_machine")), 1)

    def test_every_exception_is_needed(self):
        for name, allowed in X86_EXCEPTIONS.items():
            found = "\n".join(faults("cli/a.cpp", (ROOT / "src" / name).read_text()))
            self.assertEqual({sign for sign in SIGNS_OF_X86 if f"may use {sign};" in found}, allowed)


if __name__ == "__main__":
    unittest.main()
