use std::hint::black_box;

#[inline(always)]
fn square(value: u64) -> u64 {
    black_box(value).wrapping_mul(value)
}

#[inline(never)]
fn sum_of_squares(count: u64) -> u64 {
    let mut sum = 0u64;
    for index in 0..count {
        sum = sum.wrapping_add(square(index));
    }
    sum
}

fn main() {
    println!("{}", sum_of_squares(black_box(100_000)));
}
