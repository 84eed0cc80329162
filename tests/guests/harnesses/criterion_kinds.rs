// Each way in which criterion can time a body. `work` takes 1,000 instructions, and `set_up` far more.

use criterion::async_executor::FuturesExecutor;
use criterion::{black_box, criterion_group, criterion_main, BatchSize, BenchmarkId, Criterion};
use std::time::{Duration, Instant};

#[inline(always)]
fn work() {
    unsafe { std::arch::asm!(".rept 1000", "nop", ".endr") }
}

#[inline(never)]
fn set_up() -> u64 {
    (0..1000).map(black_box).sum()
}

struct SlowToDrop(u64);

impl Drop for SlowToDrop {
    fn drop(&mut self) {
        black_box(self.0 + set_up());
    }
}

fn work_for_output() -> SlowToDrop {
    work();
    SlowToDrop(1)
}

fn loops(c: &mut Criterion) {
    c.bench_function("iter", |b| {
        set_up();
        b.iter(work)
    });
    c.bench_function("small input", |b| b.iter_batched(set_up, |_| work_for_output(), BatchSize::SmallInput));
    c.bench_function("one batch", |b| b.iter_batched(set_up, |_| work(), BatchSize::NumBatches(1)));
    c.bench_function("by reference", |b| b.iter_batched_ref(|| SlowToDrop(set_up()), |_| work(), BatchSize::LargeInput));
    c.bench_function("large drop", |b| b.iter_with_large_drop(work_for_output));
    c.bench_function("custom", |b| {
        b.iter_custom(|iterations| {
            set_up();
            let start = Instant::now();
            (0..iterations).for_each(|_| work());
            let elapsed = start.elapsed();
            set_up();
            elapsed
        })
    });
    c.bench_function("custom without a clock", |b| {
        b.iter_custom(|iterations| {
            (0..iterations).for_each(|_| work());
            Duration::from_millis(iterations)
        })
    });
    c.bench_function("asynchronous", |b| b.to_async(FuturesExecutor).iter(|| async { work() }));
    c.bench_function("first call", |b| {
        static ONCE: std::sync::Once = std::sync::Once::new();
        b.iter(|| {
            ONCE.call_once(|| assert!(black_box(set_up()) > 0));
            work()
        })
    });
}

fn groups(c: &mut Criterion) {
    let mut group = c.benchmark_group("größe: <a>");
    for times in [1u64, 3] {
        group.bench_with_input(BenchmarkId::new("times", times), &times, |b, &n| b.iter(|| (0..n).for_each(|_| work())));
    }
    group.finish();
}

fn awkward(c: &mut Criterion) {
    // Criterion's own warm-up would end after one such iteration.
    c.bench_function("sleeps", |b| {
        static ONCE: std::sync::Once = std::sync::Once::new();
        b.iter(|| {
            ONCE.call_once(|| std::thread::sleep(Duration::from_millis(1100)));
            work()
        })
    });
    c.bench_function("reads the clock", |b| {
        b.iter(|| {
            let start = Instant::now();
            work();
            start.elapsed()
        })
    });
    c.bench_function("in a thread", |b| b.iter(|| std::thread::spawn(|| (0..100).for_each(|_| work())).join()));
    c.bench_function("custom, scaled", |b| {
        b.iter_custom(|iterations| {
            let start = Instant::now();
            (0..iterations).for_each(|_| work());
            start.elapsed() / 3
        })
    });
    c.bench_function("two loops", |b| (0..2).for_each(|_| b.iter(work)));
}

criterion_group!(benches, loops, groups, awkward);
criterion_main!(benches);
