//! Scores that are a weighted sum of linear terms: each one item-to-item matrix applied to a history.
//!
//! Each sum has one fixed order, so a user gets the same bits alone and in a batch.

use std::ops::Range;

use crate::fading::{Histories, Weighing};
use crate::job::{Job, Stopped};
use crate::matmul::{BAND, band_dots};
use crate::matrix::{Dense, Sparse, ranges};
use crate::simd::{Arch, dispatched};
use crate::top_n::{Best, Filter, Lists};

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

/// The factored parts that have the same vectors. Their users' vectors are added up, so that the candidates' are read once.
struct Factors<'a> {
    parts: Vec<usize>,
    sources: Dense<'a>,
    candidates: Dense<'a>,
    first: usize,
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

    fn factors(&self) -> Vec<Factors<'_>> {
        let same = |a: Dense, b: Dense| {
            a.rows() == b.rows() && a.rows() > 0 && std::ptr::eq(a.row(0), b.row(0))
        };
        let mut found: Vec<Factors> = Vec::new();
        for (at, part) in self.parts.iter().enumerate() {
            let Term::Linear(Weights::Factored(sources, candidates, first), _) = part.term else {
                continue;
            };
            let shared = found.iter_mut().find(|each| {
                same(each.sources, sources)
                    && same(each.candidates, candidates)
                    && each.first == first
            });
            match shared {
                Some(each) => each.parts.push(at),
                None => found.push(Factors {
                    parts: vec![at],
                    sources,
                    candidates,
                    first,
                }),
            }
        }
        found
    }

    /// `side` is 0 for candidates outside the history, and 1 for those in it.
    fn user_vector(
        &self,
        factors: &Factors,
        items: &[i32],
        weighed: &[Weighed],
        side: usize,
    ) -> Vec<f32> {
        let mut user = vec![0.0; factors.sources.columns()];
        for (at, &item) in items.iter().enumerate() {
            let of_part =
                |&part: &usize| weighed[part].multipliers[side] * weighed[part].strengths[at];
            let strength: f64 = factors.parts.iter().map(of_part).sum();
            if (item as usize) < factors.sources.rows() && strength != 0.0 {
                add_scaled(
                    self.arch,
                    &mut user,
                    strength,
                    factors.sources.row(item as usize),
                );
            }
        }
        user.iter().map(|&value| value as f32).collect()
    }

    /// The factored scores of a band of rows, which read the candidates' vectors once for all.
    fn band_scores(
        &self,
        factors: &Factors,
        items: &[&[i32]],
        weighed: &[Vec<Weighed>],
    ) -> Vec<f32> {
        let vector = |(items, weighed): (&&[i32], &Vec<Weighed>)| {
            self.user_vector(factors, items, weighed, 0)
        };
        let users: Vec<f32> = items.iter().zip(weighed).flat_map(vector).collect();
        let users =
            Dense::new(&users, items.len(), factors.sources.columns()).expect("a row for each");
        let mut dots = vec![0.0; items.len() * factors.candidates.rows()];
        band_dots(
            self.arch,
            users,
            0..items.len(),
            factors.candidates,
            &mut dots,
        );
        dots
    }

    /// One history's scores for a few candidates, which costs few dot products. `sums` is zeroed, and stays so.
    fn few_scores(
        &self,
        factors: &[Factors],
        (items, weighed): (&[i32], &[Weighed]),
        side: usize,
        candidates: &[i32],
        sums: &mut [f64],
    ) -> Vec<f64> {
        self.add_unfactored(items, weighed, side, sums);
        let mut scores: Vec<f64> = candidates.iter().map(|&item| sums[item as usize]).collect();
        sums.fill(0.0);
        for each in factors {
            let user = self.user_vector(each, items, weighed, side);
            for (score, &item) in scores.iter_mut().zip(candidates) {
                let row = (item as usize).checked_sub(each.first);
                if let Some(row) = row.filter(|&row| row < each.candidates.rows()) {
                    *score += f64::from(dot(self.arch, &user, each.candidates.row(row)));
                }
            }
        }
        scores
    }

    fn has_repeat_weights(&self) -> bool {
        self.parts.iter().any(|p| p.weights[0] != p.weights[1])
    }

    /// Calls `each` with every row and a function that adds its scores to zeroed sums.
    fn each_row(
        &self,
        histories: &Histories,
        rows: Range<usize>,
        again: bool,
        mut each: impl FnMut(usize, &[Weighed], &dyn Fn(&mut [f64])),
    ) {
        let (again, factors) = (again && self.has_repeat_weights(), self.factors());
        for band in ranges(rows.len(), BAND) {
            let band = rows.start + band.start..rows.start + band.end;
            let items: Vec<_> = band.clone().map(|row| histories.items.row(row)).collect();
            let weighed: Vec<_> = band.clone().map(|row| self.weigh(histories, row)).collect();
            let of_band = |each| self.band_scores(each, &items, &weighed);
            let dots: Vec<_> = factors.iter().map(of_band).collect();
            for (at, row) in band.enumerate() {
                let (items, weighed) = (items[at], &weighed[at][..]);
                each(row, weighed, &|sums| {
                    let own =
                        again.then(|| self.few_scores(&factors, (items, weighed), 1, items, sums));
                    self.add_unfactored(items, weighed, 0, sums);
                    for (each, dots) in factors.iter().zip(&dots) {
                        let count = each.candidates.rows();
                        add_scaled(
                            self.arch,
                            &mut sums[each.first..],
                            1.0,
                            &dots[at * count..][..count],
                        );
                    }
                    for (&item, score) in items.iter().zip(own.unwrap_or_default()) {
                        sums[item as usize] = score;
                    }
                });
            }
        }
    }

    fn add_unfactored(&self, items: &[i32], weighed: &[Weighed], side: usize, sums: &mut [f64]) {
        for (part, weighed) in self.parts.iter().zip(weighed) {
            let multiplier = weighed.multipliers[side];
            match part.term {
                _ if multiplier == 0.0 => {}
                Term::Prior(values) => {
                    (sums.iter_mut().zip(values)).for_each(|(sum, v)| *sum += multiplier * v);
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
                Term::Linear(Weights::Factored(..), _) | Term::Foreign => {}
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
            let factors = self.factors();
            for row in rows {
                let (items, weighed) = (histories.items.row(row), self.weigh(histories, row));
                let own = &candidates[row * count..][..count];
                let mut of_side =
                    |side| self.few_scores(&factors, (items, &weighed), side, own, &mut sums);
                let mut scores = of_side(0);
                if self.has_repeat_weights() {
                    for (at, score) in of_side(1).into_iter().enumerate() {
                        if items.binary_search(&own[at]).is_ok() {
                            scores[at] = score;
                        }
                    }
                }
                found.extend(scores);
            }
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
    /// An empty history is scored by `fallback`. `repeats` is what each entry adds to its own item.
    pub fn rank(
        &self,
        job: &Job,
        histories: &Histories,
        (filter, fallback): (Filter, &[f64]),
        repeats: Option<&[f64]>,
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
            let again = rows.clone().any(may_recur);
            self.each_row(histories, rows, again, |row, weighed, add| {
                let items = histories.items.row(row);
                if items.is_empty() {
                    filter.offer_all(row, fallback, &mut best);
                } else if let Some(touched) = self.touched(items).filter(|_| repeats.is_none()) {
                    add(&mut sums);
                    offer_touched(&filter, row, &touched, &mut sums, (&mut best, n));
                } else {
                    add(&mut sums);
                    let own = repeats.map_or(&[][..], |all| &all[histories.items.span(row)]);
                    (items.iter().zip(own)).for_each(|(&item, more)| sums[item as usize] += more);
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
