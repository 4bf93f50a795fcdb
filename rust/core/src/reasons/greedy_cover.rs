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

/// The size of the table by which a fact's place among a list's facts is guessed.
const SLOTS: usize = 2048;

/// The facts of a list's candidates, and for each the places of the history that hold it.
struct Shared {
    facts: Vec<i32>,
    /// Where each fact's holders start, and where the last one's end.
    starts: Vec<usize>,
    holders: Vec<usize>,
}

impl Shared {
    fn new(tables: &Tables, case: &Case) -> Self {
        let of = |item: &i32| tables.facts.indices(*item as usize).iter().copied();
        let mut facts: Vec<i32> = case.candidates.iter().flat_map(of).collect();
        facts.sort_unstable();
        facts.dedup();
        // A fact's slot is empty if no candidate has it, and mostly holds its place if one does.
        let mut slots = [0u16; SLOTS];
        for (at, &fact) in facts.iter().enumerate() {
            slots[fact as usize % SLOTS] = u16::try_from(at + 1).unwrap_or(u16::MAX);
        }
        let find = |fact: i32| match usize::from(slots[fact as usize % SLOTS]) {
            0 => None,
            guess if facts[guess - 1] == fact => Some(guess - 1),
            _ => facts.binary_search(&fact).ok(),
        };
        let mut held = Vec::with_capacity(8 * case.history.len());
        let mut starts = vec![0; facts.len() + 1];
        for (place, item) in case.history.iter().enumerate() {
            for at in of(item).filter_map(find) {
                held.push((at, place));
                starts[at] += 1;
            }
        }
        // A counting sort, from the back, leaves each start where it belongs.
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut holders = vec![0; held.len()];
        for &(at, place) in held.iter().rev() {
            starts[at] -= 1;
            holders[starts[at]] = place;
        }
        Self {
            facts,
            starts,
            holders,
        }
    }

    fn holders(&self, fact: i32) -> &[usize] {
        let of = |at: usize| &self.holders[self.starts[at]..self.starts[at + 1]];
        self.facts.binary_search(&fact).map_or(&[], of)
    }
}

/// For each candidate, at most three blocks that share no item.
pub fn cover(tables: &Tables, case: &Case) -> Vec<Vec<Block>> {
    let shared = Shared::new(tables, case);
    let names = Vec::from_iter((0..case.history.len()).map(|place| tables.cited_as(case, place)));
    let mut left = Vec::with_capacity(names.len());
    let cover_column = |(column, &item): (usize, &i32)| {
        let own = tables.namesakes[item as usize];
        let amounts = case
            .amounts
            .iter()
            .skip(column)
            .step_by(case.candidates.len());
        let open = |(name, &amount): (&Option<i32>, &f64)| {
            if name.is_some_and(|name| name != own) {
                amount.max(0.0)
            } else {
                0.0
            }
        };
        left.clear();
        left.extend(names.iter().zip(amounts).map(open));
        cover_one(tables, case, column, &shared, &mut left)
    };
    case.candidates
        .iter()
        .enumerate()
        .map(cover_column)
        .collect()
}

/// `left` is what each item of the history adds that may be cited and is in no block yet.
fn cover_one(
    tables: &Tables,
    case: &Case,
    column: usize,
    shared: &Shared,
    left: &mut [f64],
) -> Vec<Block> {
    let facts = tables.facts.indices(case.candidates[column] as usize);
    let facts: Vec<_> = (facts.iter())
        .map(|&fact| (fact, tables.worth(case, column, fact), shared.holders(fact)))
        .filter(|&(_, worth, holders)| worth > 0.0 && !holders.is_empty())
        .collect();
    let mut blocks = Vec::with_capacity(MOST);
    while blocks.len() < MOST {
        let sum = |places: &[usize]| places.iter().map(|&place| left[place]).sum::<f64>();
        let mut places = largest(left);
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
            places.sort_unstable_by(|&a, &b| left[b].total_cmp(&left[a]).then(a.cmp(&b)));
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
    let mut best = [(0.0, 0); MOST];
    for (place, &amount) in amounts.iter().enumerate() {
        if amount > best[MOST - 1].0 {
            let mut at = MOST - 1;
            while at > 0 && amount > best[at - 1].0 {
                best[at] = best[at - 1];
                at -= 1;
            }
            best[at] = (amount, place);
        }
    }
    best.iter()
        .filter(|each| each.0 > 0.0)
        .map(|each| each.1)
        .collect()
}
