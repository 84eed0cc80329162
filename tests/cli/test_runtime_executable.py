"""whittle-runtime shares its threads with the program, so what is in its executable matters."""

import os
import re

from guests import GuestScenario
from scenario import BUILD, ROOT, main

# Any other state belongs to a Space, a Process or a Thread, whose parts say what they do at a fork and an exec.
GLOBALS = {
    "space_": "the Space itself",
    "all_locks": "a fork takes them all, and both sides release them",
    "free_lists": "the heap, which a fork copies under its lock",
    "heap_generation": "the heap",
    "zydis_functions": "set once, under the space lock",
    "first_reserve": "set at the start",
    "first_reserve_used": "a fork copies it with the memory that it describes",
    "slab": "the heap",
    "slab_left": "the heap",
    "arena_header": "set at the start; it points into the arena",
    "run_state": "set at the start; it points into the arena",
    "run_settings": "set at the start",
    "has_base_instructions": "set at the start",
    "kept_in_tables": "never written",
    "all_harnesses": "never written",
    "detoured": "Catch2's driver lends it to the program, and so a fork copies it with the program's pointers to it",
    "vdso": "set at the start",
}


class Contents(GuestScenario):
    def test_no_state_is_without_an_owner(self):
        symbols = self.execute("objdump", "-t", BUILD / "whittle-runtime").stdout
        mangled = re.findall(r" \.(?:data|bss)\t.* (_Z\w+)", symbols, re.MULTILINE)
        names = {name.rpartition("::")[2] for name in self.execute("c++filt", *mangled).stdout.splitlines()}
        self.assertIn("space_", names)
        self.assertEqual(names - set(GLOBALS), set())

    def test_it_needs_no_other_file(self):
        headers = self.execute("objdump", "-p", BUILD / "whittle-runtime").stdout
        self.assertIn("LOAD", headers)
        self.assertNotRegex(headers, "INTERP|NEEDED")

    def check(self, source, *flags):
        program = self.build(self.write("runtime.c", source), "-nostartfiles", "-Wl,--entry=main", *flags)
        result = self.execute("cmake", f"-Druntime={program}", "-Dnm=nm", "-Dobjdump=objdump", "-P",
                              ROOT / "src/engine/runtime/check_executable.cmake", status=None)
        self.assertEqual(program.exists(), result.returncode == 0)
        return " ".join(result.stderr.split())

    def test_the_build_rejects_a_runtime_that_calls_libc(self):
        self.assertEqual(self.check("int main(int count, char** words) { return *words[count - 1]; }"), "")
        self.assertIn("imports strcmp.", self.check(
            "int main(int count, char** words) { return __builtin_strcmp(words[0], words[count - 1]); }"))

    def test_the_build_rejects_a_runtime_with_a_constructor(self):
        self.assertIn("whose constructor nothing would run", self.check(
            "volatile int ready; __attribute__((constructor)) void prepare(void) { ready = 1; } int main(void) {}"))

    def test_the_build_rejects_a_runtime_with_avx(self):
        source = "volatile double scale = 2; int main(int count, char** words) { return count * scale; }"
        self.assertEqual(self.check(source), "")
        self.assertIn("has the AVX instruction", self.check(source, "-mavx2"))

    def test_only_the_embedded_zydis_may_look_like_avx(self):
        def section(name):
            return f'asm(".pushsection {name}, \\"ax\\"; vzeroall; .popsection");'

        source = "int main(void) {}" + section("whittle_zydis")
        self.assertEqual(self.check(source), "")
        self.assertIn("has the AVX instruction", self.check(source + section("whittle_near")))


class UsersFlags(GuestScenario):
    def test_they_cannot_put_avx_into_it(self):
        self.execute("cmake", "-S", ROOT, "-B", "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release",
                     env=dict(os.environ, CXXFLAGS="-march=x86-64-v4 -mavx2 -fstack-protector-all"))
        self.execute("cmake", "--build", "build", "--target", "whittle-runtime")
        code = self.execute("objdump", "-d", "build/whittle-runtime").stdout
        self.assertIn("%xmm", code)
        self.assertIsNone(re.search(r"%[yz]mm|\tv\w+ [^\n]*%xmm", code))


if __name__ == "__main__":
    main()
