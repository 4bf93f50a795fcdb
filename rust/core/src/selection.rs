//! Choosing a list from a longer one by its rules: caps, facts to keep apart, diversity and pins.
//!
//! Scores stay as they are. Diversity is maximal marginal relevance (Carbonell and Goldstein, 1998).

use std::collections::HashMap;

use crate::job::{Job, Stopped};
use crate::matrix::{Sparse, ranges};
use crate::top_n::Lists;

/// No more than `most` items of a list may share a column of `groups`, which has a row for each item.
#[derive(Clone, Copy)]
pub struct Cap<'a> {
    pub groups: Sparse<'a>,
    pub most: u32,
}

/// For each item, one bit for each fact that it has, and one for each fact that it may not meet.
#[derive(Clone, Copy)]
pub struct Apart<'a> {
    pub has: &'a [u64],
    pub shuns: &'a [u64],
}

#[derive(Clone, Copy)]
pub struct Diversity<'a> {
    pub strength: f64,
    /// Each item's vector is of unit length.
    pub vectors: Sparse<'a>,
    /// Only this many of the best candidates are reordered. The others follow by their scores.
    pub pool: usize,
}

#[derive(Clone, Default)]
pub struct Rules<'a> {
    pub caps: Vec<Cap<'a>>,
    pub apart: Option<Apart<'a>>,
    pub diversity: Option<Diversity<'a>>,
    /// Each pinned item with its rank, from 1, in the order of the ranks.
    pub pins: Vec<(i32, usize)>,
}

/// One row's items with their scores, best first.
pub type Row<'a> = (&'a [i32], &'a [f64]);

/// What the items chosen so far have used up.
struct Room<'a> {
    rules: &'a Rules<'a>,
    counts: HashMap<(usize, i32), u32>,
    present: u64,
}

impl Room<'_> {
    fn admits(&self, item: usize) -> bool {
        let is_free = |(at, cap): (usize, &Cap)| {
            let count = |&group: &i32| self.counts.get(&(at, group)).copied().unwrap_or(0);
            let mut groups = cap.groups.indices(item).iter();
            groups.all(|group| count(group) < cap.most)
        };
        let meets = |apart: Apart| apart.shuns[item] & self.present != 0;
        self.rules.caps.iter().enumerate().all(is_free) && !self.rules.apart.is_some_and(meets)
    }

    fn take(&mut self, item: usize) {
        for (at, cap) in self.rules.caps.iter().enumerate() {
            for &group in cap.groups.indices(item) {
                *self.counts.entry((at, group)).or_default() += 1;
            }
        }
        self.present |= self.rules.apart.map_or(0, |apart| apart.has[item]);
    }

    fn try_take(&mut self, item: i32) -> bool {
        let admitted = self.admits(item as usize);
        if admitted {
            self.take(item as usize);
        }
        admitted
    }
}

fn in_order(candidates: &[(i32, f64)], room: &mut Room, n: usize) -> Vec<(i32, f64)> {
    let admitted = candidates.iter().filter(|(item, _)| room.try_take(*item));
    admitted.take(n).copied().collect()
}

fn diverse(candidates: &[(i32, f64)], room: &mut Room, n: usize, by: Diversity) -> Vec<(i32, f64)> {
    let (Some(best), Some(worst)) = (candidates.first(), candidates.last()) else {
        return Vec::new();
    };
    let range = if best.1 == worst.1 {
        1.0
    } else {
        best.1 - worst.1
    };
    let merit = |score: f64| (1.0 - by.strength) * (score - worst.1) / range;
    // Each candidate that is left, with its summed likeness to those chosen, so that a series thins out.
    let mut left: Vec<_> = candidates.iter().map(|&each| (each, 0.0)).collect();
    let mut scattered = vec![0f32; by.vectors.columns()];
    let mut chosen = Vec::new();
    while chosen.len() < n && !left.is_empty() {
        let claim = |at: usize| merit(left[at].0.1) - by.strength * left[at].1;
        let first_best = (1..left.len()).fold(0, |best, at| match claim(at) > claim(best) {
            true => at,
            false => best,
        });
        let (pick, _) = left.remove(first_best);
        if !room.try_take(pick.0) {
            continue;
        }
        chosen.push(pick);
        let own = || by.vectors.row(pick.0 as usize);
        own().for_each(|(column, value)| scattered[column] = value);
        for ((item, _), likeness) in &mut left {
            let products =
                (by.vectors.row(*item as usize)).map(|(at, value)| value * scattered[at]);
            *likeness += f64::from(products.sum::<f32>());
        }
        own().for_each(|(column, _)| scattered[column] = 0.0);
    }
    chosen
}

/// At most `n` of the candidates. `pinned` are those of the pinned items that this row may have.
pub fn select(candidates: Row, pinned: Row, rules: &Rules, n: usize) -> Vec<(i32, f64)> {
    let mut room = Room {
        rules,
        counts: HashMap::new(),
        present: 0,
    };
    // A pin overrules the caps, and takes its share of them, even where its rank is on a later page.
    let mut pins = Vec::new();
    for &(item, rank) in &rules.pins {
        if let Some(at) = pinned.0.iter().position(|&each| each == item) {
            room.take(item as usize);
            pins.push(((item, pinned.1[at]), rank));
        }
    }
    let pairs = (candidates.0.iter().copied()).zip(candidates.1.iter().copied());
    let is_free = |(item, _): &(i32, f64)| !pinned.0.contains(item);
    let pool = rules.diversity.map_or(0, |diversity| diversity.pool);
    let mut list = match rules.diversity {
        Some(diversity) => {
            let best = Vec::from_iter(pairs.clone().take(pool).filter(is_free));
            diverse(&best, &mut room, n, diversity)
        }
        None => Vec::new(),
    };
    let rest = Vec::from_iter(pairs.skip(pool).filter(is_free));
    list.extend(in_order(&rest, &mut room, n - list.len()));
    let mut next = 0;
    for (pin, rank) in pins {
        let place = (rank - 1).max(next).min(list.len());
        list.insert(place, pin);
        next = place + 1;
    }
    list.truncate(n);
    list
}

pub fn select_all(
    job: &Job,
    rows: &[(Row, Row)],
    rules: &Rules,
    n: usize,
) -> Result<Lists, Stopped> {
    job.map(ranges(rows.len(), 16), |band| {
        let mut lists = Lists::default();
        for &(candidates, pinned) in &rows[band] {
            let list = select(candidates, pinned, rules, n);
            lists.lengths.push(list.len() as i64);
            lists.indices.extend(list.iter().map(|each| each.0));
            lists.scores.extend(list.iter().map(|each| each.1));
        }
        lists
    })
    .map(Lists::concat)
}
