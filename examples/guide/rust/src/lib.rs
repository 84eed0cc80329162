use std::collections::BTreeMap;

/// How often each word occurs.
pub fn tally(text: &str) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for word in text.split_ascii_whitespace() {
        let key = word.to_string();
        *counts.entry(key).or_insert(0) += 1;
    }
    counts
}

/// The length of the longest word.
pub fn longest(text: &str) -> usize {
    let mut most = 0;
    for word in text.split_ascii_whitespace() {
        let length = word.len();
        most = most.max(length);
    }
    most
}
