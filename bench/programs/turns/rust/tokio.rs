//! Fifty tasks on four threads send results down a bounded channel, and sleep now and then.

use std::time::Duration;
use tokio::sync::mpsc;

mod job;

const TASKS: u64 = 50;

async fn produce(task: u64, results: mpsc::Sender<u64>) {
    for index in 0..job::JOBS / TASKS {
        results.send(job::run(index * TASKS + task)).await.unwrap();
        if index % 250 == 0 {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }
}

fn main() {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(4).enable_time().build().unwrap();
    let (sender, mut receiver) = mpsc::channel(64);
    for task in 0..TASKS {
        runtime.spawn(produce(task, sender.clone()));
    }
    drop(sender);
    let mut total = 0;
    while let Some(result) = receiver.blocking_recv() {
        total += result;
    }
    println!("{total}");
}
