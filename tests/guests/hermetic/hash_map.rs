use std::collections::HashMap;

fn main() {
    let squares: HashMap<String, u64> = (0..5000u64).map(|number| (number.to_string(), number * number)).collect();
    println!("{:?}", squares.keys().take(5).collect::<Vec<_>>());
}
