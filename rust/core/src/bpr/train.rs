//! The gradient loop. Tiles that share no user and no item run side by side, without locks.

use pulp::Simd;

use super::Rates;
use super::sampler::{Epoch, MOST_ITEMS, STRANDS, Step};
use super::step::{margin, push, update};
use crate::job::{Job, Stopped};
use crate::simd::{Arch, LANES, dispatched};

/// Row-major vectors of one padded, positive `width`, and a bias for each item.
pub struct Factors<'a> {
    pub users: &'a mut [f32],
    pub items: &'a mut [f32],
    pub biases: &'a mut [f32],
    pub width: usize,
}

/// Rows of items, side by side.
struct Items<'a> {
    vectors: &'a mut [f32],
    biases: &'a mut [f32],
    width: usize,
}

impl Items<'_> {
    #[inline(always)]
    fn row(&self, item: usize) -> &[f32] {
        &self.vectors[item * self.width..][..self.width]
    }

    #[inline(always)]
    fn margin<S: Simd>(&self, simd: S, user: &[f32], [positive, negative]: [usize; 2]) -> f32 {
        let bias = self.biases[positive] - self.biases[negative];
        margin(simd, user, self.row(positive), self.row(negative)) + bias
    }

    #[inline(always)]
    fn update<S: Simd>(
        &mut self,
        (simd, rates): (S, Rates),
        user: &mut [f32],
        pair: [usize; 2],
        push: f32,
        next: [*const f32; 3],
    ) {
        let spans = pair.map(|item| item * self.width..(item + 1) * self.width);
        let rows = self.vectors.get_disjoint_mut(spans);
        let [positive, negative] = rows.expect("a negative is never the positive");
        update(simd, rates, push, [user, positive, negative], next);
        self.biases[pair[0]] += push;
        self.biases[pair[1]] -= push;
    }
}

/// A copy of one block's items. In the shared array their neighbors belong to other threads, and the
/// processor's prefetching would steal them.
struct Block {
    memory: Vec<f32>,
    biases: Vec<f32>,
    width: usize,
}

impl Block {
    fn of(factors: &Factors, members: &[usize]) -> Self {
        let width = factors.width;
        let mut block = Self {
            memory: vec![0.0; members.len() * width + LANES],
            biases: members.iter().map(|&item| factors.biases[item]).collect(),
            width,
        };
        for (row, &item) in block.items().vectors.chunks_mut(width).zip(members) {
            row.copy_from_slice(&factors.items[item * width..][..width]);
        }
        block
    }

    fn items(&mut self) -> Items<'_> {
        let start = self.memory.as_ptr().align_offset(4 * LANES).min(LANES);
        Items {
            vectors: &mut self.memory[start..][..self.biases.len() * self.width],
            biases: &mut self.biases,
            width: self.width,
        }
    }

    fn write_back(&mut self, factors: &mut Factors, members: &[usize]) {
        let items = self.items();
        for (place, &item) in members.iter().enumerate() {
            factors.items[item * items.width..][..items.width].copy_from_slice(items.row(place));
            factors.biases[item] = items.biases[place];
        }
    }
}

#[inline(always)]
fn addresses(step: &Step, users: &[&mut [f32]], items: &Items) -> [*const f32; 3] {
    let [positive, negative] = step.pair();
    let item = |place: usize| items.vectors.as_ptr().wrapping_add(place * items.width);
    [
        users[step.user as usize].as_ptr(),
        item(positive),
        item(negative),
    ]
}

/// Whether no step reads a row that another writes. `marks` holds, for each item, the last `mark` given.
#[inline(always)]
fn independent(steps: &[Step; STRANDS], marks: &mut [u32; MOST_ITEMS], mark: u32) -> bool {
    let mut apart = true;
    for (at, step) in steps.iter().enumerate() {
        // Users lie in runs, so the same one can only be in neighboring strands.
        apart &= at == 0 || steps[at - 1].user != step.user;
        for item in step.pair() {
            apart &= std::mem::replace(&mut marks[item], mark) != mark;
        }
    }
    apart
}

dispatched! {
    fn train_tile<S>(simd, rates: Rates, steps: &[Step], braided: bool, users: &mut [&mut [f32]], items: &mut Items) {
        let mut marks = [u32::MAX; MOST_ITEMS];
        for (number, group) in steps.chunks(STRANDS).enumerate() {
            // A step is one long chain of dependent operations, so it pays to run several abreast.
            let mut pushes = None;
            if braided && let Ok(group) = group.try_into() && independent(group, &mut marks, number as u32) {
                let mut values = [0.0; STRANDS];
                for (value, step) in values.iter_mut().zip(group) {
                    *value = items.margin(simd, users[step.user as usize], step.pair());
                }
                for value in &mut values {
                    *value = push(rates, *value);
                }
                pushes = Some(values);
            }
            for (at, step) in group.iter().enumerate() {
                let ahead = number * STRANDS + at + if braided { STRANDS } else { 1 };
                let next = addresses(steps.get(ahead).unwrap_or(step), users, items);
                let user = &mut *users[step.user as usize];
                let push = match pushes {
                    Some(pushes) => pushes[at],
                    None => push(rates, items.margin(simd, user, step.pair())),
                };
                items.update((simd, rates), user, step.pair(), push, next);
            }
        }
    }
}

dispatched! {
    fn train_strays<S>(simd, rates: Rates, steps: &[[usize; 3]], factors: &mut Factors) {
        let width = factors.width;
        let mut items = Items { vectors: factors.items, biases: factors.biases, width };
        for &[user, positive, negative] in steps {
            let user = &mut factors.users[user * width..][..width];
            let (push, next) = (push(rates, items.margin(simd, user, [positive, negative])), [user.as_ptr(); 3]);
            items.update((simd, rates), user, [positive, negative], push, next);
        }
    }
}

/// Steps between two looks at the stop flag.
const STRETCH: usize = 4096;

/// As many as divide the blocks evenly, and leave each thread a few groups of them.
fn rounds_at_once(blocks: usize, threads: usize) -> usize {
    let most = (blocks / (4 * threads)).min(8);
    (2..=most)
        .rfind(|&side| blocks.is_multiple_of(side))
        .unwrap_or(1)
}

/// The tiles of the next `side` rounds, among a group of users and the group of items that lies `shift` further.
fn triangle(side: usize, shift: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..side)
        .flat_map(move |column| (0..side).rev().map(move |row| (row, column)))
        .filter(move |&(row, column)| (row..row + side).contains(&(shift + column)))
}

/// Takes every step of `epoch`, which was sampled for as many users and items as `factors` has.
pub fn train_epoch(
    job: &Job,
    arch: Arch,
    rates: Rates,
    epoch: &Epoch,
    factors: &mut Factors,
) -> Result<(), Stopped> {
    let mut items = job.map(&epoch.items, |members| Block::of(factors, members))?;
    let mut rows: Vec<_> = factors.users.chunks_mut(factors.width).map(Some).collect();
    let mut users: Vec<Vec<&mut [f32]>> = (epoch.users.iter())
        .map(|block| block.iter().filter_map(|&row| rows[row].take()).collect())
        .collect();
    // In round r, block b of users meets block b + r of items. Several rounds run as one, in two
    // triangles of tiles, so that a block is used again while it is in cache. Every row still meets
    // its tiles in the order of the rounds, so the model doesn't depend on their number.
    let side = rounds_at_once(users.len(), job.threads());
    for round in (0..users.len()).step_by(side) {
        let mut train_triangles = |shift: usize, items: &mut [Block]| {
            let groups = users.chunks_mut(side).zip(items.chunks_mut(side));
            job.map(groups.enumerate(), |(group, (users, items))| {
                for (row, column) in triangle(side, shift) {
                    let tiles = &epoch.tiles[group * side + row];
                    let steps = &tiles[(group * side + round + shift + column) % tiles.len()];
                    let (users, items) = (&mut users[row], &mut items[column].items());
                    for steps in steps.chunks(STRETCH).take_while(|_| job.check().is_ok()) {
                        train_tile(arch, rates, steps, epoch.braided, users, items);
                        job.advance(steps.len() as u64);
                    }
                }
            })
        };
        train_triangles(0, &mut items)?;
        items.rotate_left(side);
        train_triangles(side, &mut items)?;
    }
    for (block, members) in items.iter_mut().zip(&epoch.items) {
        block.write_back(factors, members);
    }
    for steps in epoch.strays.chunks(STRETCH) {
        job.check()?;
        train_strays(arch, rates, steps, factors);
    }
    Ok(())
}
