//! Prints how often each word of standard input occurs.

use std::io::Read;

fn main() -> std::io::Result<()> {
    let mut text = String::new();
    std::io::stdin().read_to_string(&mut text)?;
    let width = tally::longest(&text);
    for (word, count) in tally::tally(&text) {
        println!("{word:width$} {count}");
    }
    Ok(())
}
