//! The work that both programs share out, 50,000 times.

const SPARE_STEPS: u64 = 0;
pub const JOBS: u64 = 50_000;

/// This has no loop, so what is planted here changes no padding that runs.
#[inline(never)]
fn planted() {
    unsafe { std::arch::asm!("/* PLANTED */") }
}

/// Hides a value from the optimiser. Debian's rustc is too old for `black_box`.
fn opaque(value: u64) -> u64 {
    unsafe { std::ptr::read_volatile(&value) }
}

pub fn run(job: u64) -> u64 {
    planted();
    // Even unedited it takes some, or the first edit would add this test to every job.
    let spare_steps = if job % 1000 == 0 { (SPARE_STEPS + 1) * 7 } else { 0 };
    for step in 0..opaque(spare_steps) {
        opaque(step);
    }
    (0..200 + job % 300).fold(job, |hash, step| opaque(hash.wrapping_mul(31) ^ step)) % 1000
}
