//! Many boxed calls: queries over a table of trips, each put together at run time from boxed iterators and closures.
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

#[derive(Clone)]
struct Trip {
    driver: Rc<str>,
    town: Rc<str>,
    metres: u64,
    cents: u64,
}

type Trips<'a> = Box<dyn Iterator<Item = Trip> + 'a>;

struct Random(u64);

impl Random {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0 * 48271 % 2147483647;
        self.0 % limit
    }
}

fn random_test(random: &mut Random, depth: u32) -> Box<dyn Fn(&Trip) -> bool> {
    let number = random.below(1000);
    match random.below(if depth > 0 { 6 } else { 3 }) {
        0 => Box::new(move |trip| trip.metres > number * 8),
        1 => Box::new(move |trip| trip.cents < 2000 + number * 4),
        2 => {
            let ending = (number % 10).to_string();
            Box::new(move |trip| !trip.town.ends_with(&ending))
        }
        kind => {
            let (one, other) = (random_test(random, depth - 1), random_test(random, depth - 1));
            if kind == 3 {
                Box::new(move |trip| one(trip) && other(trip))
            } else {
                Box::new(move |trip| one(trip) || other(trip))
            }
        }
    }
}

fn add_stage<'a>(trips: Trips<'a>, random: &mut Random) -> Trips<'a> {
    let number = random.below(100);
    match random.below(12) {
        0..=4 => Box::new(trips.filter(random_test(random, 2))),
        5..=7 => Box::new(trips.map(move |trip| Trip { cents: trip.cents * (60 + number) / 100, ..trip })),
        8 => Box::new(trips.flat_map(|trip| {
            let legs = 1 + trip.metres / 15000;
            (0..legs).map(move |_| Trip { metres: trip.metres / legs, ..trip.clone() })
        })),
        9 => {
            let mut seen = HashSet::new();
            Box::new(trips.filter(move |trip| seen.insert((trip.driver.clone(), trip.metres / 1000))))
        }
        10 => Box::new(trips.skip(number as usize).step_by(2)),
        _ => {
            let mut all: Vec<Trip> = trips.collect();
            all.sort_by_key(|trip| trip.cents);
            Box::new(all.into_iter())
        }
    }
}

trait Summary {
    fn add(&mut self, trip: &Trip);
    fn report(&self) -> String;
}

#[derive(Default)]
struct Earnings(HashMap<Rc<str>, u64>);

impl Summary for Earnings {
    fn add(&mut self, trip: &Trip) {
        *self.0.entry(trip.driver.clone()).or_default() += trip.cents;
    }
    fn report(&self) -> String {
        format!("{:?}", self.0.iter().map(|(driver, cents)| (cents, driver)).max())
    }
}

#[derive(Default)]
struct Distances(BTreeMap<u64, usize>);

impl Summary for Distances {
    fn add(&mut self, trip: &Trip) {
        *self.0.entry(trip.metres / 500).or_default() += 1;
    }
    fn report(&self) -> String {
        format!("{:?}", self.0)
    }
}

#[derive(Default)]
struct Receipts(Vec<String>);

impl Summary for Receipts {
    fn add(&mut self, trip: &Trip) {
        if trip.cents > 4000 {
            self.0.push(format!("{} in {}: {}.{:02}", trip.driver, trip.town, trip.cents / 100, trip.cents % 100));
        }
    }
    fn report(&self) -> String {
        self.0.iter().min().cloned().unwrap_or_default()
    }
}

fn main() {
    let mut random = Random(1);
    let names = |kind: &str, count| (0..count).map(|i| format!("{} {}", kind, i).into()).collect::<Vec<Rc<str>>>();
    let (drivers, towns) = (names("driver", 300), names("town", 40));
    let table: Vec<Trip> = (0..5000)
        .map(|_| Trip {
            driver: drivers[random.below(300) as usize].clone(),
            town: towns[random.below(40) as usize].clone(),
            metres: random.below(20000),
            cents: 300 + random.below(5000),
        })
        .collect();
    for _ in 0..2900 {
        let mut trips: Trips = Box::new(table.iter().cloned());
        for _ in 0..2 + random.below(6) {
            trips = add_stage(trips, &mut random);
        }
        let mut summary: Box<dyn Summary> = match random.below(3) {
            0 => Box::new(Earnings::default()),
            1 => Box::new(Distances::default()),
            _ => Box::new(Receipts::default()),
        };
        trips.for_each(|trip| summary.add(&trip));
        println!("{}", summary.report());
    }
}
