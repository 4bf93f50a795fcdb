//! Scores that are a weighted sum of linear terms: each one item-to-item matrix applied to a history.
//!
//! Each sum has one fixed order, so a user gets the same bits alone and in a batch.

use std::ops::Range;

use crate::fading::{Histories, Weighing};
use crate::job::{Job, Stopped};
use crate::matmul::{BAND, band_dots};
use crate::matrix::{Dense, Sparse, ranges};
use crate::simd::{Arch, dispatched};
use crate::top_n::{Best, Filter, Lists, Seen};

/// Sources by candidates. Items beyond its rows add nothing, and those beyond its columns get nothing.
#[derive(Clone, Copy)]
pub enum Weights<'a> {
    Dense(Dense<'a>),
    Sparse(Sparse<'a>),
    /// A padded vector for each source and for each candidate from this one on.
    Factored(Dense<'a>, Dense<'a>, usize),
}

#[derive(Clone, Copy)]
pub enum Term<'a> {
    Linear(Weights<'a>, Weighing),
    /// The same scores for everyone.
    Prior(&'a [f64]),
    /// Scored by the caller, who asks only for its multipliers.
    Foreign,
}

/// A term's multiplier is its weight, divided by `exp(scale[0]) * (the history's strength)^scale[1]`.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub term: Term<'a>,
    pub scale: [f64; 2],
    /// For a candidate outside the history and for one in it; each for short histories and for long ones.
    pub weights: [[f64; 2]; 2],
}

pub struct Blend<'a> {
    pub parts: Vec<Part<'a>>,
    /// The logarithms of a short history's length and a long one's.
    pub ends: [f64; 2],
    pub width: usize,
    pub arch: Arch,
}

/// One history, as one part sees it.
struct Weighed {
    strengths: Vec<f64>,
    multipliers: [f64; 2],
}

/// Lists and, if asked for, each row's `Blend::amounts` for its list, end to end.
#[derive(Default)]
pub struct Ranking {
    pub lists: Lists,
    pub amounts: Vec<f64>,
}

impl Weights<'_> {
    pub fn shape(&self) -> (usize, usize) {
        match self {
            Self::Dense(matrix) => (matrix.rows(), matrix.columns()),
            Self::Sparse(matrix) => (matrix.rows(), matrix.columns()),
            Self::Factored(left, right, first) => (left.rows(), first + right.rows()),
        }
    }

    /// The items of a history that have a row here and count, with their places and strengths.
    fn sources<'h>(
        &self,
        items: &'h [i32],
        strengths: &'h [f64],
    ) -> impl Iterator<Item = (usize, usize, f64)> + use<'h> {
        let rows = self.shape().0;
        let entries = items.iter().zip(strengths).enumerate();
        entries
            .map(|(at, (&item, &strength))| (at, item as usize, strength))
            .filter(move |&(_, item, strength)| item < rows && strength != 0.0)
    }
}

dispatched! {
    fn add_scaled<S>(_simd, sums: &mut [f64], factor: f64, values: &[f32]) {
        for (sum, &value) in sums.iter_mut().zip(values) {
            *sum += factor * f64::from(value);
        }
    }
}

dispatched! {
    fn dot<S>(simd, left: &[f32], right: &[f32]) -> f32 {
        let pairs = S::as_simd_f32s(left).0.iter().zip(S::as_simd_f32s(right).0);
        let mut sum = simd.splat_f32s(0.0);
        for (&a, &b) in pairs {
            sum = simd.mul_add_e_f32s(a, b, sum);
        }
        simd.reduce_sum_f32s(sum)
    }
}

#[inline(never)]
fn scatter(sums: &mut [f64], factor: f64, indices: &[i32], values: &[f32]) {
    let ((indices, last), (values, rest)) = (indices.as_chunks::<8>(), values.as_chunks::<8>());
    for (indices, values) in indices.iter().zip(values) {
        for (&index, term) in indices.iter().zip(values.map(|v| factor * f64::from(v))) {
            sums[index as u32 as usize] += term;
        }
    }
    for (&index, &value) in last.iter().zip(rest) {
        sums[index as usize] += factor * f64::from(value);
    }
}

impl Blend<'_> {
    fn weigh(&self, histories: &Histories, row: usize) -> Vec<Weighed> {
        let length = histories.items.span(row).len() as f64;
        let long = (length.max(1.0).ln() - self.ends[0]) / (self.ends[1] - self.ends[0]);
        let weigh = |part: &Part| {
            let (total, strengths) = match part.term {
                Term::Linear(_, weighing) => {
                    let strengths = weighing.strengths(histories, row);
                    (strengths.iter().sum(), strengths)
                }
                _ => (length, Vec::new()),
            };
            let inverse = (-part.scale[0] - part.scale[1] * (total + 0.1).ln()).exp();
            let mixed = |[a, b]: [f64; 2]| (a + (b - a) * long.clamp(0.0, 1.0)) * inverse;
            Weighed {
                strengths,
                multipliers: part.weights.map(mixed),
            }
        };
        self.parts.iter().map(weigh).collect()
    }

    /// For each part: what its scores are multiplied by, outside the history and in it.
    pub fn multipliers(&self, histories: &Histories, row: usize) -> Vec<[f64; 2]> {
        let weighed = self.weigh(histories, row);
        weighed.iter().map(|part| part.multipliers).collect()
    }

    /// Each factored part's scores for a band of rows, which read its vectors once for all.
    fn factored(&self, items: &[&[i32]], weighed: &[Vec<Weighed>]) -> Vec<Vec<f32>> {
        let scores = |(at, part): (usize, &Part)| {
            let Term::Linear(weights @ Weights::Factored(left, right, _), _) = part.term else {
                return Vec::new();
            };
            let mut users = Vec::with_capacity(items.len() * left.columns());
            for (items, weighed) in items.iter().zip(weighed) {
                let mut user = vec![0.0; left.columns()];
                for (_, item, strength) in weights.sources(items, &weighed[at].strengths) {
                    add_scaled(self.arch, &mut user, strength, left.row(item));
                }
                users.extend(user.iter().map(|&value| value as f32));
            }
            let users = Dense::new(&users, items.len(), left.columns()).expect("a row for each");
            let mut dots = vec![0.0; items.len() * right.rows()];
            band_dots(self.arch, users, 0..items.len(), right, &mut dots);
            dots
        };
        self.parts.iter().enumerate().map(scores).collect()
    }

    /// Calls `each` with every row and a function that adds its scores to zeroed sums.
    fn each_row(
        &self,
        histories: &Histories,
        rows: Range<usize>,
        again: bool,
        mut each: impl FnMut(usize, &[Weighed], &dyn Fn(&mut [f64])),
    ) {
        let again = again && self.parts.iter().any(|p| p.weights[0] != p.weights[1]);
        for band in ranges(rows.len(), BAND) {
            let band = rows.start + band.start..rows.start + band.end;
            let items: Vec<_> = band.clone().map(|row| histories.items.row(row)).collect();
            let weighed: Vec<_> = band.clone().map(|row| self.weigh(histories, row)).collect();
            let factored = self.factored(&items, &weighed);
            for (at, row) in band.enumerate() {
                each(row, &weighed[at], &|sums| {
                    self.add(items[at], &weighed[at], (&factored, at), 0, sums);
                    if again {
                        let mut own = vec![0.0; self.width];
                        self.add(items[at], &weighed[at], (&factored, at), 1, &mut own);
                        (items[at].iter()).for_each(|&i| sums[i as usize] = own[i as usize]);
                    }
                });
            }
        }
    }

    fn add(
        &self,
        items: &[i32],
        weighed: &[Weighed],
        (factored, at): (&[Vec<f32>], usize),
        side: usize,
        sums: &mut [f64],
    ) {
        for ((part, weighed), dots) in self.parts.iter().zip(weighed).zip(factored) {
            let multiplier = weighed.multipliers[side];
            match part.term {
                Term::Prior(values) => {
                    (sums.iter_mut().zip(values)).for_each(|(sum, v)| *sum += multiplier * v);
                }
                Term::Linear(Weights::Factored(_, right, first), _) => {
                    let dots = &dots[at * right.rows()..][..right.rows()];
                    add_scaled(self.arch, &mut sums[first..], multiplier, dots);
                }
                Term::Linear(weights @ Weights::Dense(matrix), _) => {
                    for (_, item, strength) in weights.sources(items, &weighed.strengths) {
                        add_scaled(self.arch, sums, multiplier * strength, matrix.row(item));
                    }
                }
                Term::Linear(weights @ Weights::Sparse(matrix), _) => {
                    for (_, item, strength) in weights.sources(items, &weighed.strengths) {
                        let factor = multiplier * strength;
                        scatter(sums, factor, matrix.indices(item), matrix.values(item));
                    }
                }
                Term::Foreign => {}
            }
        }
    }

    /// Adds to `out`, which is zeroed and has `width` columns.
    pub fn scores(&self, job: &Job, histories: &Histories, out: &mut [f64]) -> Result<(), Stopped> {
        let width = self.width.max(1);
        let bands = ranges(histories.items.rows(), BAND).zip(out.chunks_mut(BAND * width));
        job.map(bands, |(rows, out)| {
            let mut out = out.chunks_mut(width);
            self.each_row(histories, rows, true, |_, _, add| {
                out.next().into_iter().for_each(add);
            });
        })?;
        Ok(())
    }

    /// Each row's scores for its own `count` candidates, end to end.
    pub fn sampled(
        &self,
        job: &Job,
        histories: &Histories,
        candidates: &[i32],
        count: usize,
    ) -> Result<Vec<f64>, Stopped> {
        let bands = job.map(ranges(histories.items.rows(), 4 * BAND), |rows| {
            let (mut sums, mut found) = (vec![0.0; self.width], Vec::new());
            self.each_row(histories, rows, true, |row, _, add| {
                add(&mut sums);
                let own = &candidates[row * count..][..count];
                found.extend(own.iter().map(|&item| sums[item as usize]));
                sums.fill(0.0);
            });
            found
        })?;
        Ok(bands.concat())
    }

    /// History by candidates: what each item adds through all the linear terms.
    pub fn amounts(&self, histories: &Histories, row: usize, candidates: &[i32]) -> Vec<f64> {
        let weighed = self.weigh(histories, row);
        self.weighed_amounts(histories.items.row(row), &weighed, candidates)
    }

    fn weighed_amounts(&self, items: &[i32], weighed: &[Weighed], candidates: &[i32]) -> Vec<f64> {
        let mut amounts = vec![0.0; items.len() * candidates.len()];
        let own = |item: &i32| usize::from(items.binary_search(item).is_ok());
        let sides: Vec<usize> = candidates.iter().map(own).collect();
        for (part, weighed) in self.parts.iter().zip(weighed) {
            let Term::Linear(weights, _) = part.term else {
                continue;
            };
            let columns = weights.shape().1;
            for (at, source, strength) in weights.sources(items, &weighed.strengths) {
                let amounts = amounts[at * candidates.len()..].iter_mut();
                for ((amount, &item), &side) in amounts.zip(candidates).zip(&sides) {
                    let item = item as usize;
                    let weight = match weights {
                        _ if item >= columns => 0.0,
                        Weights::Dense(matrix) => matrix.row(source)[item].into(),
                        Weights::Sparse(matrix) => matrix.cell(source, item),
                        Weights::Factored(.., first) if item < first => 0.0,
                        Weights::Factored(left, right, first) => {
                            dot(self.arch, left.row(source), right.row(item - first)).into()
                        }
                    };
                    *amount += weighed.multipliers[side] * strength * weight;
                }
            }
        }
        amounts
    }

    /// The rows of weights that a history reads, if it touches fewer items than there are.
    fn touched(&self, items: &[i32]) -> Option<Vec<&[i32]>> {
        let (mut rows, mut cells) = (Vec::new(), items.len());
        for part in &self.parts {
            let Term::Linear(Weights::Sparse(matrix), _) = part.term else {
                return None;
            };
            for &item in items.iter().filter(|&&i| (i as usize) < matrix.rows()) {
                rows.push(matrix.indices(item as usize));
                cells += rows[rows.len() - 1].len();
            }
        }
        (cells < self.width).then_some(rows)
    }

    /// A whole request: scores, filters, the best `n` and, with `explained`, what each item adds to them.
    /// An empty history is scored by `fallback`.
    pub fn rank(
        &self,
        job: &Job,
        histories: &Histories,
        (filter, fallback): (Filter, &[f64]),
        n: usize,
        explained: bool,
    ) -> Result<Ranking, Stopped> {
        let bands = job.map(ranges(histories.items.rows(), 4 * BAND), |rows| {
            let (mut found, mut best) = (Ranking::default(), Best::new(n, f64::MIN));
            let mut sums = vec![0.0; self.width];
            let may_recur = |row: usize| {
                let mut own = histories.items.row(row).iter();
                own.any(|&item| filter.admits(row, item as usize))
            };
            let again = filter.mode != Seen::Exclude || rows.clone().any(may_recur);
            self.each_row(histories, rows, again, |row, weighed, add| {
                let items = histories.items.row(row);
                if items.is_empty() {
                    filter.offer_all(row, fallback, &mut best);
                } else if let Some(touched) = self.touched(items) {
                    add(&mut sums);
                    offer_touched(&filter, row, &touched, &mut sums, (&mut best, n));
                } else {
                    add(&mut sums);
                    filter.offer_all(row, &sums, &mut best);
                    sums.fill(0.0);
                }
                let start = found.lists.indices.len();
                best.finish(&mut found.lists);
                if explained {
                    let listed = &found.lists.indices[start..];
                    (found.amounts).extend(self.weighed_amounts(items, weighed, listed));
                }
            });
            (found.lists, found.amounts)
        })?;
        let (lists, amounts): (_, Vec<_>) = bands.into_iter().unzip();
        Ok(Ranking {
            lists: Lists::concat(lists),
            amounts: amounts.concat(),
        })
    }
}

/// Offers the touched sums and the first zeros, in time that follows their number, and zeroes them.
fn offer_touched(
    filter: &Filter,
    row: usize,
    touched: &[&[i32]],
    sums: &mut [f64],
    (best, n): (&mut Best, usize),
) {
    let zeros = (0..sums.len()).filter(|&item| sums[item] == 0.0 && filter.admits(row, item));
    zeros.take(n).for_each(|item| best.offer(item, 0.0));
    for &item in touched.iter().copied().flatten() {
        let (item, sum) = (item as usize, std::mem::take(&mut sums[item as usize]));
        // One branch, seldom taken. An item met again has a sum of zero by then.
        if best.wants(sum) & (sum != 0.0) && filter.admits(row, item) {
            best.offer(item, sum);
        }
    }
}
