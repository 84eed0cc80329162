#!/usr/bin/env python3
"""The size of the HTML pages on large inputs, and how quickly Chromium opens them and answers, with no GPU."""

import json
import os
import random
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles

import history_bench
from harness import ROOT, WHITTLE, duration, print_table, run

sys.path.append(str(ROOT / "tests/cli"))
import sqlite_edits  # noqa: E402
from browser import Browser  # noqa: E402

MEGABYTE = 1_000_000

HELPERS = """
  const $ = (selector) => document.querySelector(selector);
  const frame = () => new Promise(requestAnimationFrame);
  const painted = async () => {
    do await frame(); while ($("[aria-busy]"));
    await new Promise((done) => setTimeout(done));
  };
  const press = (key, selector = "body") =>
    $(selector).dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
  const point = (type, selector, across, down) => {
    const box = $(selector).getBoundingClientRect();
    const place = {clientX: box.x + across * box.width, clientY: box.y + down};
    $(selector).dispatchEvent(new PointerEvent(type, place));
  };
  const search = (text) => Object.assign($("input"), {value: text}).dispatchEvent(new Event("input"));
"""
WHEN_USABLE = """
  addEventListener("load", async () => {
    while (!document.querySelector(SELECTOR)) await new Promise(requestAnimationFrame);
    requestAnimationFrame(() => setTimeout(() => (window.usableAt = performance.now())));
  });
"""


@dataclass(frozen=True)
class Use:
    """`action` is JavaScript, run for turn = 0, 1, ...: on every frame if `continuous`, else once the page is idle."""
    name: str
    fragment: str
    action: str
    continuous: bool = False


def seconds_until_usable(browser: Browser, page: Path, selector: str, rounds: int = 5) -> float:
    """From asking for the file until `selector` has been painted."""
    watcher = browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument",
                                             {"source": WHEN_USABLE.replace("SELECTOR", json.dumps(selector))})
    times = []
    for _ in range(rounds):
        browser.open(page)
        times.append(browser.script("while (!window.usableAt) await new Promise(requestAnimationFrame);"
                                    "return window.usableAt") / 1e3)
    browser.driver.execute_cdp_cmd("Page.removeScriptToEvaluateOnNewDocument", watcher)
    return float(median(times))


def measure_use(browser: Browser, page: Path, use: Use) -> list[str]:
    browser.open(page, use.fragment)
    browser.driver.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
    turns, wait = (120, "frame") if use.continuous else (12, "painted")
    milliseconds, states = browser.script(f"""{HELPERS}
        const [times, states] = [[], new Set()];
        await frame();
        for (let turn = 0; turn < {turns}; turn++) {{
          const start = performance.now();
          {use.action};
          await {wait}();
          times.push(performance.now() - start);
          states.add(location.hash + $(".page").textContent + $(".tooltip")?.textContent);
        }}
        return [times, states.size];""")
    metrics = browser.driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    browser.driver.execute_cdp_cmd("Performance.disable", {})
    [busy] = [metric["value"] / turns for metric in metrics if metric["name"] == "TaskDuration"]
    if states < 2 or (errors := browser.console()):
        sys.exit(f"{use.name}: {'the page did not respond' if states < 2 else errors}")
    seconds = [each / 1e3 for each in milliseconds]
    kind, slow = ("95% of frames", quantiles(seconds, n=20)[-1]) if use.continuous else ("slowest", max(seconds))
    return [use.name, duration(busy), duration(median(seconds)), f"{kind} {duration(slow)}"]


def write_page(page: Path, *arguments: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    start = time.perf_counter()
    run([WHITTLE, *arguments, "--html", page], cwd, env)
    return f"{page.stat().st_size / MEGABYTE:.1f} MB, written in {duration(time.perf_counter() - start)}"


def report(browser: Browser, title: str, page: Path, selector: str, uses: list[Use]) -> float:
    opening = seconds_until_usable(browser, page, selector)
    print_table(title, ["", "Main thread's CPU", "Median wall time", "At worst"],
                [["Open", "", duration(opening), ""], *(measure_use(browser, page, use) for use in uses)])
    return opening


def sqlite_diff(browser: Browser, scratch: Path) -> None:
    builds = sqlite_edits.build()
    if builds is None:
        sys.exit("SQLite's source cannot be had; set SQLITE_SOURCE to a folder with sqlite3.c and sqlite3.h")
    for name, folder in {"old": builds.original, "new": builds.with_store}.items():
        run([WHITTLE, "run", "--hermetic", "--calls", "-o", scratch / name, "--", "./workload"], cwd=folder)
    page = scratch / "diff.html"
    written = write_page(page, "diff", scratch / "old", scratch / "new")
    plain = scratch / "sqlite3.txt"
    plain.write_bytes((builds.original / "sqlite3.c").read_bytes())
    lines = len(plain.read_bytes().splitlines())
    opening = report(browser, f"The diff of sqlite3.c, {lines:,} lines, with call graphs: {written}", page,
                     ".listing .changed", [
                         Use("Next change", "#view=line", 'press("n")'),
                         Use("Unfold and fold all", "", 'press("u")'),
                         Use("Scroll, unfolded", "#unfold=all", '$(".listing .scroller").scrollTop += 100', True)])
    peer = seconds_until_usable(browser, plain, "pre", rounds=1)
    print(f"It opens in {opening / peer:.2f} of the time of one sqlite3.c as plain text ({duration(peer)}).\n")


def compiler_profile(browser: Browser, scratch: Path) -> None:
    source = '#include <regex>\nbool matches(char* text) { return regex_match(text, std::regex("a+")); }\n'
    (scratch / "regex.cpp").write_text(source)
    profile, page = scratch / "cc1plus", scratch / "profile.html"
    run([WHITTLE, "run", "--calls", "-o", profile, "--", "g++", "-O1", "-S", "regex.cpp"], cwd=scratch)
    functions = len(json.loads(run([WHITTLE, "report", profile, "--json"]))["rows"])
    report(browser, f"cc1plus on `<regex>`, {functions:,} functions, with its call graph: "
           f"{write_page(page, 'report', profile)}", page, ".listing .row", [
               Use("Scroll the table", "", '$(".table .scroller").scrollTop += 100', True),
               Use("Sort by name", "", '$("[role=columnheader]:nth-last-child(2) button").click()'),
               Use("Search, a letter at a time", "", 'search("gimple_simplify".slice(0, turn + 1))'),
               Use("Open a function's machine code", "#pane=code", 'press("PageDown", ".table .scroller")'),
               Use("Open and leave the flame graph", "", '$(turn % 2 ? "#view-function" : "#view-flame").click()'),
               Use("Hover over frames", "#view=flame", 'point("pointermove", "canvas", turn / 120, 220)', True),
               Use("Zoom in and out", "#view=flame", 'turn % 2 ? press("0") : point("click", "canvas", 0.1, 220)')])


def functions_of_another_workload(scratch: Path, env: dict[str, str]) -> Path:
    """A store's file of costs by function, unlike that of the history benchmark."""
    series = scratch / "other/series.toml"
    series.parent.mkdir()
    command = json.dumps([str(ROOT / "build/sqlite/workload"), "--size", "2"])
    series.write_text(f'[[benchmark]]\nname = "main"\ncommand = {command}\n[[point]]\nlabel = "other"\n')
    run([WHITTLE, "history", "--series", series], env=env)
    return next(series.parent.glob(".whittle/store/v1/*/*.functions"))


def long_history(browser: Browser, scratch: Path) -> None:
    """The history benchmark's store, with counts that wander so that nearly every point is a step with functions."""
    project, page = scratch / "project", scratch / "history.html"
    env = {**os.environ, "XDG_CACHE_HOME": f"{scratch}/cache", "WHITTLE_STORE": ""}
    commits = history_bench.make_long_history(project)
    history_bench.fill_store(project, commits, env)
    [folder] = project.glob(".whittle/store/v1/*")
    other_functions = functions_of_another_workload(scratch, env)
    chance, count = random.Random(1), 10**9
    for number, commit in enumerate(commits):
        count = round(count * (1 + chance.gauss(0, 0.002)))
        result = json.loads((folder / f"{commit}.json").read_text())
        result["totals"][0] = count
        result["size"] = {"text": 600_000 + 10 * number + chance.randrange(500), "data": 0, "bss": 0}
        (folder / f"{commit}.json").write_text(json.dumps(result))
        if number % 2:
            (folder / f"{commit}.functions").unlink()
            os.link(other_functions, folder / f"{commit}.functions")
    written = write_page(page, "history", "main", cwd=project, env=env)
    report(browser, f"A history of {len(commits):,} points: {written}", page, ".chart .line", [
        Use("Hover", "", 'point("pointermove", ".chart", turn / 120, 100)', True),
        Use("Scroll the steps", "", '$(".table .scroller").scrollTop += 100', True),
        Use("Next step", "", 'press("n")'),
        Use("Zoom in and out", "", 'press(turn % 2 ? "0" : "+")')])


def main() -> None:
    browser = Browser()
    try:
        with tempfile.TemporaryDirectory(prefix="whittle-bench-") as folder:
            for benchmark in (sqlite_diff, compiler_profile, long_history):
                benchmark(browser, Path(folder))
    finally:
        browser.close()


if __name__ == "__main__":
    main()
