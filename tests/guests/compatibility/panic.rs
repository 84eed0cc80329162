// A panic that one thread survives, and one that ends the program.
use std::sync::{Arc, Mutex};
use std::thread;

struct Loud(&'static str);

impl Drop for Loud {
    fn drop(&mut self) {
        println!("dropped {}", self.0);
    }
}

fn main() {
    std::panic::set_hook(Box::new(|panic| eprintln!("panic at {}", panic.location().unwrap())));
    let total = Arc::new(Mutex::new(0u64));
    let add_up = |limit: u64| {
        let total = Arc::clone(&total);
        thread::spawn(move || (0..limit * 10_000).for_each(|number| *total.lock().unwrap() += number))
    };
    for worker in (1..5).map(add_up).collect::<Vec<_>>() {
        worker.join().unwrap();
    }
    let doomed = thread::spawn(|| {
        let _guard = Loud("in the thread");
        panic!("first");
    });
    println!("{} {}", doomed.join().is_err(), total.lock().unwrap());
    let _guard = Loud("in main");
    panic!("second");
}
