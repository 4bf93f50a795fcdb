//! How often two items are in one group, such as a basket, and for how many different people.

use crate::job::{Job, Stopped};
use crate::matrix::{Sparse, ranges};
use crate::top_n::{Best, Lists};

#[derive(Clone, Copy, Default)]
struct Tally {
    product: f64,
    people: u32,
    last_owner: i32,
}

/// For each item, the `k` others with the highest cosine among those that at least `least` people had
/// with it. The lists' scores are the dot products of the items' columns; the numbers of people follow.
///
/// `holders` is `groups` transposed, and both are positive. One owner's groups lie next to each other.
pub fn cooccurrences(
    job: &Job,
    (groups, holders): (Sparse, Sparse),
    owners: &[i32],
    least: u32,
    k: usize,
) -> Result<(Lists, Vec<u32>), Stopped> {
    let squares = |item| holders.row(item).map(|(_, value)| f64::from(value).powi(2));
    let scale = |item| 1.0 / squares(item).sum::<f64>().max(1.0).sqrt();
    let scales: Vec<f64> = (0..holders.rows()).map(scale).collect();
    let bands = job.map(ranges(holders.rows(), 256), |items| {
        let (mut lists, mut people, mut best) = (Lists::default(), Vec::new(), Best::new(k, 0.0));
        let (mut tallies, mut met) = (vec![Tally::default(); holders.rows()], Vec::new());
        for item in items.take_while(|_| job.check().is_ok()) {
            for (group, weight) in holders.row(item) {
                let owner = owners[group];
                for (other, value) in groups.row(group) {
                    let tally = &mut tallies[other];
                    if tally.people == 0 {
                        met.push(other);
                    }
                    tally.people += u32::from(tally.people == 0 || tally.last_owner != owner);
                    tally.product += f64::from(weight) * f64::from(value);
                    tally.last_owner = owner;
                }
            }
            for &other in &met {
                if other != item && tallies[other].people >= least {
                    best.offer(other, tallies[other].product * scales[other]);
                }
            }
            let start = lists.indices.len();
            best.finish(&mut lists);
            lists.indices[start..].sort_unstable();
            for at in start..lists.indices.len() {
                let tally = tallies[lists.indices[at] as usize];
                lists.scores[at] = tally.product;
                people.push(tally.people);
            }
            for other in met.drain(..) {
                tallies[other] = Tally::default();
            }
            job.advance(1);
        }
        (lists, people)
    })?;
    let (lists, people): (_, Vec<_>) = bands.into_iter().unzip();
    Ok((Lists::concat(lists), people.concat()))
}
