//! Covers most of a score with a few groups of a history's items, taken greedily.

use super::{Case, MOST, Tables};

#[derive(Debug, PartialEq)]
pub struct Block {
    /// What its items share with the candidate.
    pub fact: Option<i32>,
    /// Places in the history, the largest amount first.
    pub places: Vec<usize>,
    pub amount: f64,
}

/// The facts of a list's candidates, and for each the places of the history that hold it.
struct Shared {
    facts: Vec<i32>,
    holders: Vec<Vec<usize>>,
}

impl Shared {
    fn new(tables: &Tables, case: &Case) -> Self {
        let of = |item: &i32| tables.facts.indices(*item as usize).iter().copied();
        let mut facts: Vec<i32> = case.candidates.iter().flat_map(of).collect();
        facts.sort_unstable();
        facts.dedup();
        // Most facts of a history are no candidate's, and fail this test without a search.
        let mut maybe = [false; 4096];
        facts.iter().for_each(|&f| maybe[f as usize % 4096] = true);
        let mut holders = vec![Vec::new(); facts.len()];
        for (place, item) in case.history.iter().enumerate() {
            for fact in of(item).filter(|&fact| maybe[fact as usize % 4096]) {
                if let Ok(at) = facts.binary_search(&fact) {
                    holders[at].push(place);
                }
            }
        }
        Self { facts, holders }
    }

    fn holders(&self, fact: i32) -> &[usize] {
        (self.facts.binary_search(&fact)).map_or(&[], |at| &self.holders[at])
    }
}

/// For each candidate, at most three blocks that share no item.
pub fn cover(tables: &Tables, case: &Case) -> Vec<Vec<Block>> {
    let shared = Shared::new(tables, case);
    let columns = 0..case.candidates.len();
    columns
        .map(|column| cover_one(tables, case, column, &shared))
        .collect()
}

fn cover_one(tables: &Tables, case: &Case, column: usize, shared: &Shared) -> Vec<Block> {
    let open = |place| {
        let may_cite = tables.may_cite(case, place, column);
        case.amount(place, column).max(0.0) * f64::from(u8::from(may_cite))
    };
    let mut left: Vec<f64> = (0..case.history.len()).map(open).collect();
    let facts = tables.facts.indices(case.candidates[column] as usize);
    let facts: Vec<_> = (facts.iter())
        .map(|&fact| (fact, tables.worth(case, column, fact), shared.holders(fact)))
        .filter(|&(_, worth, holders)| worth > 0.0 && !holders.is_empty())
        .collect();
    let mut blocks = Vec::with_capacity(MOST);
    while blocks.len() < MOST {
        let sum = |places: &[usize]| places.iter().map(|&place| left[place]).sum::<f64>();
        let mut places = largest(&left);
        if places.is_empty() {
            break;
        }
        let (mut best, mut fact) = (sum(&places), None);
        for &(each, worth, holders) in &facts {
            let value = sum(holders) * worth;
            if value > best {
                (best, fact) = (value, Some(each));
            }
        }
        if let Some(fact) = fact {
            places.clear();
            places.extend(shared.holders(fact).iter().filter(|&&at| left[at] > 0.0));
            places.sort_by(|&a, &b| left[b].total_cmp(&left[a]));
        }
        let amount = sum(&places);
        places.iter().for_each(|&place| left[place] = 0.0);
        blocks.push(Block {
            fact,
            places,
            amount,
        });
    }
    blocks
}

/// The places of the three largest positive amounts. Of equal ones, the first leads.
fn largest(amounts: &[f64]) -> Vec<usize> {
    let (mut places, mut floor) = (Vec::with_capacity(MOST + 1), 0.0);
    for (place, &amount) in amounts.iter().enumerate() {
        if amount > floor {
            let at = places.partition_point(|&other: &usize| amounts[other] >= amount);
            places.insert(at, place);
            places.truncate(MOST);
            floor = places.get(MOST - 1).map_or(0.0, |&last| amounts[last]);
        }
    }
    places
}
