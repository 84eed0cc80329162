"""A store that the release filled is read whole, without measuring again, and is left as it was."""

import base64
import hashlib
import re
import zlib

from project import ADD_WORK
from side_by_side import NEW, OLD, SideBySide, as_csv, as_json, as_lines

HISTORIES = "main", "main --event D1mr", "main --engine cachegrind", "--series releases.toml"


def stored_files(side):
    store = side.project / ".whittle/store"
    return {str(file.relative_to(store)): hashlib.sha1(file.read_bytes()).hexdigest() for file in store.glob("v1/*/*")}


class Store(SideBySide):
    def fill(self, *histories):
        self.upgrade_after("; ".join(f"whittle history {history}" for history in histories))
        self.assertTrue(stored_files(OLD))
        return stored_files(OLD)

    def assert_the_page_has_every_total(self, history):
        points = as_csv(OLD.do(f"whittle history {history} --csv"))
        totals = {str(value) for point in points for name, value in point.items() if name.endswith(" Ir") and value}
        NEW.do(f"whittle history {history} --html out.html")
        parts = re.findall(r'id="part-\d+">(.*?)<', (NEW.project / "out.html").read_text())
        data = b"".join(zlib.decompress(base64.b64decode(part)) for part in parts).decode()
        self.assertTrue(totals)
        self.assertLessEqual(totals, set(re.findall(r"\d+", data)))

    def test_histories_are_listed_exported_and_drawn_from_it(self):
        files = self.fill(*HISTORIES)
        builds = NEW.builds()
        for history in *HISTORIES, "--tags 'v*'", "main --steps 2 --baseline v2.0", "main --shard 2/2":
            self.compare(f"whittle history {history} --json # from the release's store", as_json)
            self.compare(f"whittle history {history} --csv", as_csv)
            self.compare(f"whittle history {history} --svg", as_lines)
            self.assert_the_page_has_every_total(history)
        self.assertEqual(NEW.builds(), builds)
        self.assertEqual(stored_files(NEW), files)

    def test_its_profiles_open(self):
        profiles = [name for name in self.fill("main") if name.endswith(".whittle")]
        self.assertEqual(len(profiles), 4)
        for name in profiles:
            self.compare(f"whittle report .whittle/store/{name} --by line --json", as_json)

    def test_further_work_does_not_damage_it(self):
        files = self.fill("main")
        before = OLD.do("whittle history v1.0..v2.0 --json")
        self.prepare(f"{ADD_WORK}; git commit -am More")
        self.compare("whittle check --against v2.0 --json", as_json, status=1)
        self.compare("whittle diff v1.0 v2.0 --json", as_json)
        self.compare("whittle bisect v1.0 v2.0 --json", as_json)
        self.compare("whittle history main --csv", as_csv)
        NEW.do("whittle history main --remeasure; whittle history main --retry; whittle store prune --work-trees")
        self.assertLessEqual(files.items(), stored_files(NEW).items())
        OLD.copy_from(NEW)
        builds = OLD.builds()
        self.assertEqual(OLD.do("whittle history v1.0..v2.0 --json"), before)
        self.assertEqual(OLD.builds(), builds)

    def test_shards_merge(self):
        self.upgrade_after("for n in 1 2 3; do WHITTLE_STORE=../shards/$n whittle history main --shard $n/3; done")
        builds = NEW.builds()
        self.compare("whittle store merge ../shards/* ../shards/1", as_lines)
        self.assertEqual(stored_files(NEW), stored_files(OLD))
        self.compare("whittle history main --csv", as_csv)
        self.assertEqual(NEW.builds(), builds)

    def test_pruning_removes_the_same_results(self):
        self.upgrade_after(f"{ADD_WORK}; whittle diff main")
        files = self.fill("main", "--series releases.toml")
        for options in "", "--series", "--keep v1.0..v1.2":
            self.compare(f"whittle store prune {options}", as_lines)
            self.assertEqual(stored_files(NEW), stored_files(OLD))
            self.assertLess(len(stored_files(OLD)), len(files))
            files = stored_files(OLD)
