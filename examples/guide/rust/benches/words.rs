use criterion::{black_box, criterion_group, criterion_main, Criterion};

fn words(c: &mut Criterion) {
    let text = "the quick brown fox jumps over the lazy dog ".repeat(100);
    c.bench_function("tally", |b| b.iter(|| tally::tally(black_box(&text))));
    c.bench_function("longest", |b| b.iter(|| tally::longest(black_box(&text))));
}

criterion_group!(benches, words);
criterion_main!(benches);
