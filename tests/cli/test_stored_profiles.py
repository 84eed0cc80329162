"""Profiles that other versions of whittle wrote: older ones read as they did, and newer ones as far as they can.

tests/samples/format-1 has three profiles that whittle 0.1.0 made of one small program, with a thread, a child and
regions. Beside them is a digest of what that release printed for each command here. After a change of wording that is
meant, record the digests again:

    python3 tests/cli/test_stored_profiles.py --record
"""

import base64
import gzip
import hashlib
import re
import shutil
import struct
import sys
import zlib

from programs import needs_native_engine
from repositories import RepositoryScenario, rewrite_result, source
from scenario import ROOT, Scenario, main

SAMPLES = ROOT / "tests/samples/format-1"
DIGESTS = SAMPLES / "outputs.sha1"
RECORDING = "--record" in sys.argv

GROUPINGS = "function symbol file line object process thread region syscall".split()
EXPORTS = "cachegrind callgrind folded pprof bencher github-benchmark".split()


def commands():
    for profile in "simulated.whittle", "edited.whittle", "cachegrind.whittle":
        for form in "", " --json":
            yield from (f"report {profile} --all --by {by}{form}" for by in GROUPINGS)
            yield f"report {profile} --inclusive --function depth{form}"
            yield from (f"annotate {profile} --all --event all{what}{form}" for what in ("", " --asm", " --own-code"))
            yield f"diff {profile} edited.whittle{form}"
        yield from (f"export {profile} --format {name}" for name in EXPORTS)
        yield f"report {profile} --html page.html"
        yield f"diff {profile} edited.whittle --html page.html"


def data_of(page):
    """What a page shows, apart from its script and from how it is compressed."""
    parts = re.findall(r'id="part-\d+">(.*?)<', page.read_text())
    return b"".join(zlib.decompress(base64.b64decode(part)) for part in parts)


def as_format_2(sections):
    """A file of (name, essential, body) sections, in a Zstandard frame that does not compress them."""
    content = b"".join(bytes([len(name)]) + name + struct.pack("<BQ", essential, len(body)) + body
                       for name, essential, body in sections)
    assert len(content) < 256
    last_raw_block = (len(content) << 3 | 1).to_bytes(3, "little")
    frame = b"\x28\xb5\x2f\xfd\x20" + bytes([len(content)]) + last_raw_block + content
    return b"WHITTLE\0" + struct.pack("<IQ", 2, len(frame)) + frame


def one_instruction(machine):
    """The sections of a profile in which the instruction c3, at 0x10 in `f`, ran 7 times. From the manual."""
    return [
        (b"run", 1, bytes([0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0])),
        (b"architecture", 0, machine),
        (b"events", 1, b"\x01\x02Ir"),
        (b"objects", 1, b"\0"),
        (b"files", 1, b"\0"),
        (b"functions", 1, b"\x01\x01f\0\0\0"),
        (b"frames", 1, bytes([1, 0, 1, 0, 1])),
        (b"sites", 1, bytes([1, 0x20, 1, 0xc3, 1, 0])),
        (b"site_costs", 1, bytes([14])),
    ]


X86_64 = bytes([62])
AARCH64 = bytes([183, 1])


class Format1(Scenario):
    def digest_of(self, command):
        result = self.whittle(*command.split(), status=None, errors=None)
        output = gzip.decompress(result.stdout) if command.endswith("pprof") else result.stdout
        if "--html" in command:
            output += data_of(self.dir / "page.html")
        return hashlib.sha1(b"%d\0%b\0%b" % (result.returncode, output, result.stderr)).hexdigest()

    def test_every_report_and_export_is_what_the_release_gave(self):
        shutil.copytree(SAMPLES, self.dir, dirs_exist_ok=True)
        lines = [f"{self.digest_of(command)}  {command}" for command in commands()]
        if RECORDING:
            DIGESTS.write_text("\n".join(lines) + "\n")
        self.assertEqual(lines, DIGESTS.read_text().splitlines())


class Format1InAStore(RepositoryScenario):
    @needs_native_engine
    def test_revisions_are_compared_by_their_stored_profiles(self):
        second = self.commit("Edit", {"app.c": source(main="sink = 1;")})
        self.whittle("diff", self.first, second)
        builds = self.builds()
        for revision, sample in (self.first, "simulated.whittle"), (second, "edited.whittle"):
            stored, = self.dir.glob(f".whittle/store/v1/*/{revision}.whittle")
            shutil.copy(SAMPLES / sample, stored)
            totals = self.whittle_json("report", stored)["totals"]
            rewrite_result(stored.with_suffix(".json"), events=list(totals), totals=list(totals.values()))
        self.assertIn("hash_table", self.whittle("diff", self.first, second).stdout)
        self.assertEqual(self.builds(), builds)


class Format2(Scenario):
    def profile(self, sections, name="p.whittle"):
        return self.write(name, as_format_2(sections))

    def test_a_file_written_from_the_documentation_opens(self):
        symbol, = self.whittle_json("annotate", self.profile(one_instruction(X86_64)), "--asm")["symbols"]
        self.assertEqual((symbol["name"], symbol["instructions"]),
                         ("f", [{"address": "0x10", "text": "ret", "self": {"Ir": 7}}]))

    def test_an_unknown_section_is_skipped_unless_it_is_essential(self):
        skippable = self.profile([(b"future", 0, b"\xff\xff"), *one_instruction(X86_64)])
        self.assertEqual(self.whittle_json("report", skippable)["totals"], {"Ir": 7})
        essential = self.profile([(b"future", 1, b"\xff\xff"), *one_instruction(X86_64)])
        self.assertRegex(self.whittle("report", essential, status=2).stderr, "newer whittle.* section future")

    def test_another_architecture_is_reported_but_not_disassembled(self):
        profile = self.profile(one_instruction(AARCH64))
        self.assertEqual(self.whittle_json("report", profile, "--html", "page.html")["totals"], {"Ir": 7})
        self.assertIn(b"cannot disassemble", data_of(self.dir / "page.html"))
        self.assertRegex(self.whittle("annotate", profile, "--asm", status=2).stderr, "cannot disassemble.*AARCH64")
        diff = self.whittle_json("diff", self.profile(one_instruction(X86_64), "other.whittle"), profile)
        self.assertEqual([mismatch["aspect"] for mismatch in diff["mismatches"]], ["architecture"])

    def test_both_engines_state_the_architecture(self):
        foreign = self.profile(one_instruction(bytes([2])))  # SPARC, on which neither engine runs.
        for engine in [], ["--engine", "cachegrind"]:
            self.whittle("run", *engine, "-o", "own.whittle", "--", "true")
            mismatches = self.whittle_json("diff", foreign, "own.whittle")["mismatches"]
            self.assertIn("architecture", [mismatch["aspect"] for mismatch in mismatches], engine)


if __name__ == "__main__":
    main(argv=[word for word in sys.argv if word != "--record"])
