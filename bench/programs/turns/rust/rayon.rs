//! Four threads steal jobs from each other, in fifty rounds.

use rayon::prelude::*;

mod job;

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(4).build_global().unwrap();
    let jobs: Vec<u64> = (0..job::JOBS).collect();
    let total: u64 = jobs.chunks(1000).map(|round| round.par_iter().map(|&each| job::run(each)).sum::<u64>()).sum();
    println!("{total}");
}
