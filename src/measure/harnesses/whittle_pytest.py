"""The plug-in that `--harness pytest` gives to pytest. PYTEST_DONT_REWRITE

It replaces the timing loops of pytest-benchmark's fixture, and tells engine/harnesses/pytest.cpp when to count.
"""

from __future__ import annotations

import gc
import os
import sys
from itertools import repeat
from keyword import iskeyword
from types import CodeType
from typing import Any, Callable

import pytest
from whittle_heap import SettledHeap, enlarge_table_of_arenas

ADD_TO_TEXT, SELECT, BEGIN_PASS, START_TIMER, STOP_TIMER, ADD_ITERATIONS, END_PASS, SKIP = (
    0x5768_0000 + (number << 8) for number in range(8))
send = os.sched_get_priority_max

# Python 3.11 specialises a function after 8 calls, and changes its mind about an instruction after 84 more.
WARM_UP_ROUNDS = 10
MOST_CALLS_IN_WARM_UP_ROUND = 10

# These are compiled for each benchmark, so that the call has no arguments to unpack, and no history.
LOOP = """def timed(send, turns, function, {names}):
    send({start})
    for _ in turns:
        function({arguments})
    send({stop})
"""
SINGLE_CALL = """def timed(send, turns, function, {names}):
    send({start})
    result = function({arguments})
    send({stop})
    return result
"""
# Python keeps frames in chunks of 16 KB, and a call that crosses into a new one is dear. A larger frame starts a chunk,
# so the benchmark meets those edges in the same places however deep pytest's own calls are.
FRAME_SLOTS = 2100

# Code that is loaded from a .pyc file shares other constants than code that is compiled, and so has another cost. No
# such file can be found under this path.
sys.pycache_prefix = os.devnull

hook_wrapper: Callable[[Callable[..., Any]], Callable[..., Any]] = pytest.hookimpl(hookwrapper=True, trylast=True)
begun: set[str] = set()


def send_text(message: int, text: str) -> int:
    for byte in text.encode(errors="backslashreplace"):
        send(ADD_TO_TEXT + byte)
    return send(message)


def select(node_id: str) -> int:
    """Returns `--iterations`."""
    begun.add(node_id)
    return send_text(SELECT, node_id)


def end_pass(iterations: int) -> None:
    for byte in iterations.to_bytes(4, "big"):
        send(ADD_ITERATIONS + byte)
    send(END_PASS)


def keyword_argument(key: str, name: str) -> str:
    is_plain = key.isidentifier() and key.isascii() and not iskeyword(key)
    return f"{key}={name}" if is_plain else f"**{{{key!r}: {name}}}"


def compile_timer(template: str, positional: int, keywords: tuple[str, ...]) -> Callable[..., Any]:
    names = [f"a{index}" for index in range(positional + len(keywords))]
    named = list(map(keyword_argument, keywords, names[positional:]))
    source = template.format(names=", ".join(names), arguments=", ".join(names[:positional] + named),
                             start=START_TIMER, stop=STOP_TIMER)
    module = compile(source, "<whittle>", "exec")
    constants = tuple(each.replace(co_stacksize=each.co_stacksize + FRAME_SLOTS) if isinstance(each, CodeType) else each
                      for each in module.co_consts)
    scope: dict[str, Callable[..., Any]] = {}
    exec(module.replace(co_consts=constants), scope)
    return scope["timed"]


class Timer:
    """Calls a function between the messages that start and stop the count."""

    def __init__(self, template: str, function: Callable[..., Any]) -> None:
        self.template = template
        self.function = function
        self.compiled: dict[tuple[int, tuple[str, ...]], Callable[..., Any]] = {}

    def prepare(self, args: Any, kwargs: Any) -> Callable[..., Any]:
        shape = len(args), tuple(kwargs)
        if shape not in self.compiled:
            self.compiled[shape] = compile_timer(self.template, *shape)
        return self.compiled[shape]

    def run(self, calls: int, args: Any, kwargs: Any) -> Any:
        return self.prepare(args, kwargs)(send, repeat(None, calls), self.function, *args, *kwargs.values())


def measure(fixture: Any, run: Callable[[int], Any], most_calls: int = sys.maxsize, warms_up: bool = True) -> Any:
    """`run` makes so many timed calls. Returns what its last run gives."""
    calls = min(select(fixture.fullname), most_calls)
    tracer, profiler, collects = sys.gettrace(), sys.getprofile(), gc.isenabled()
    heap = SettledHeap()
    try:
        if tracer or profiler:
            sys.settrace(None)
            sys.setprofile(None)
        if fixture._disable_gc:
            gc.disable()
        send(BEGIN_PASS)
        heap.settle()
        for _ in range(WARM_UP_ROUNDS if warms_up else 0):
            run(min(calls, MOST_CALLS_IN_WARM_UP_ROUND))
        end_pass(1)
        send(BEGIN_PASS)
        start = fixture._timer()
        result = run(calls)
        duration = fixture._timer() - start
        end_pass(calls)
    except BaseException as error:
        send(STOP_TIMER)
        send_text(SKIP, "it was skipped" if isinstance(error, pytest.skip.Exception) else "it failed")
        raise
    finally:
        heap.release()
        if collects:
            gc.enable()
        if tracer or profiler:
            sys.settrace(tracer)
            sys.setprofile(profiler)
    fixture._make_stats(calls).update(duration)
    return result


def run_plainly(self: Any, function_to_benchmark: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    timer = Timer(LOOP, function_to_benchmark)
    timer.prepare(args, kwargs)
    measure(self, lambda calls: timer.run(calls, args, kwargs))
    return function_to_benchmark(*args, **kwargs)


def run_pedantically(fixture: Any, target: Callable[..., Any], args: Any = (), kwargs: Any = None, setup: Any = None,
                     teardown: Any = None, rounds: int = 1, warmup_rounds: int = 0, iterations: int = 1) -> Any:
    counts = (rounds, 1), (iterations, 1), (warmup_rounds, 0)
    if not all(isinstance(count, int) and count >= least for count, least in counts) or (setup and iterations > 1):
        raise ValueError("`rounds` and `iterations` must be positive, and `setup` allows only one iteration")
    single, loop = Timer(SINGLE_CALL, target), Timer(LOOP, target)
    args, kwargs = tuple(args), kwargs or {}

    def run_rounds(calls: int) -> Any:
        for _ in range(calls):
            result = None  # The last round's is dropped before this one's set-up.
            made = setup() if setup else None
            if made and (args or kwargs):
                raise TypeError("`setup` returns the arguments, so `args` and `kwargs` cannot be given too")
            round_args, round_kwargs = made or (args, kwargs)
            result = single.run(1, tuple(round_args), round_kwargs)
            if teardown:
                teardown(*round_args, **round_kwargs)
        return result

    asked = rounds * iterations
    if iterations == 1 or teardown:
        # A test that asks for one call, with nothing to prepare another, may not survive a second.
        return measure(fixture, run_rounds, asked, warms_up=bool(asked > 1 or warmup_rounds or setup))
    measure(fixture, lambda calls: loop.run(calls, args, kwargs), asked)
    return target(*args, **kwargs)


def is_benchmark(item: Any) -> bool:
    return "benchmark" in getattr(item, "fixturenames", ())


@hook_wrapper
def pytest_runtest_setup(item: Any) -> Any:
    """What a test prepares gets the same addresses too, since `json`, `pickle` and `copy` hash them."""
    if is_benchmark(item):
        item.whittle_heap = SettledHeap()
        item.whittle_heap.settle()
    yield


@hook_wrapper
def pytest_runtest_teardown(item: Any) -> Any:
    if heap := vars(item).pop("whittle_heap", None):
        heap.release()
    yield


@hook_wrapper
def pytest_runtest_makereport(item: Any) -> Any:
    report = (yield).get_result()
    if not report.passed and is_benchmark(item) and item.nodeid not in begun:
        select(item.nodeid)
        send_text(SKIP, "it was skipped" if report.skipped else "it failed")


def foreign_copy() -> str | None:
    """Where a module of the project was imported from, if that is outside the project, as after `pip install -e`."""
    here = os.getcwd()
    for folder in here, os.path.join(here, "src"):
        for entry in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
            name = entry[:-3] if entry.endswith(".py") else entry
            is_module = name != entry or os.path.exists(os.path.join(folder, entry, "__init__.py"))
            file = getattr(sys.modules.get(name), "__file__", None) if is_module else None
            if not file or name in ("__main__", *getattr(sys, "stdlib_module_names", ())):
                continue
            if not os.path.realpath(file).startswith(os.path.join(here, "")):
                return str(file)
    return None


def pytest_sessionfinish(session: Any) -> None:
    """Every revision would be measured with that one copy, and so no change would ever show."""
    if begun and "WHITTLE_INSTALLED_COPY" not in os.environ and (file := foreign_copy()):
        print(f"\nwhittle: the benchmarks ran {file}, and not the code in this folder; put that first, as with "
              "PYTHONPATH=src in `env`, or set WHITTLE_INSTALLED_COPY=1 there if you mean that copy", file=sys.stderr)
        session.exitstatus = pytest.ExitCode.USAGE_ERROR


def pytest_configure(config: Any) -> None:
    """Runs after the cache is made, and before pytest-benchmark makes its storage."""
    if not hasattr(config.option, "benchmark_storage"):
        return
    try:
        send(STOP_TIMER)
    except OSError:
        raise pytest.UsageError("whittle cannot follow this Python; use one that is linked with a shared C library")
    enlarge_table_of_arenas()
    from pytest_benchmark.fixture import BenchmarkFixture  # type: ignore
    BenchmarkFixture._raw = run_plainly
    BenchmarkFixture._raw_pedantic = run_pedantically

    # The times are not real ones, so they must not be kept, or compared with those that are.
    config.option.benchmark_storage = os.path.dirname(__file__)
    for name in "save", "autosave", "compare", "compare_fail", "cprofile":
        setattr(config.option, "benchmark_" + name, None)
    if hasattr(config, "cache"):
        config.cache.set = lambda key, value: None
