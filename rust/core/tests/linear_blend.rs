//! The strengths of a history, and the blend, beside their formulas.

mod common;

use common::{MODES, Table, config, jobs, sorted, table};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use whyrec_core::fading::{Fading, Histories, LISTED, Weighing};
use whyrec_core::linear_blend::{Blend, Part, Term, Weights};
use whyrec_core::simd::paths;
use whyrec_core::top_n::Filter;

#[derive(Debug)]
struct People {
    items: Table,
    ratings: Vec<f64>,
    times: Vec<f64>,
    weights: Vec<f64>,
    counts: Vec<i64>,
    boosted: Vec<bool>,
    kinds: Vec<u64>,
    /// Which of those six columns there are.
    has: [bool; 6],
}

fn people(items: Table) -> impl Strategy<Value = People> {
    let size = items.sparse().all_indices().len();
    let times = vec![-3.0, 0.0, 1.0, 5.0, 900.0, LISTED + 1.0, LISTED + 4.0];
    let columns = (
        vec(select(vec![1.0, 4.0, 5.0, f64::NAN]), size),
        vec(select(times), size),
        vec(select(vec![0.25, 1.0]), size),
        vec(1..5i64, size),
        vec(prop::bool::weighted(0.1), size),
        vec(1..8u64, size),
        any::<[bool; 6]>(),
    );
    columns.prop_map(
        move |(ratings, times, weights, counts, boosted, kinds, has)| People {
            items: items.clone(),
            ratings,
            times,
            weights,
            counts,
            boosted,
            kinds,
            has,
        },
    )
}

fn weighing() -> impl Strategy<Value = Weighing> {
    let half_life = |now| Fading::HalfLife {
        length: 2.0,
        now,
        step: 1.5,
    };
    let fadings = vec![
        Fading::None,
        Fading::Hyperbolic(2.0),
        Fading::Exponential(0.5),
        half_life(3.0),
        half_life(f64::NEG_INFINITY),
    ];
    let choices = (
        select(vec![0.0, 0.5, 1.0]),
        select(vec![0.0, 0.5]),
        select(vec![0.0, 0.3]),
        select(vec![0, 0, 2]),
        select(fadings),
    );
    choices.prop_map(
        |(dislike, count_power, rating_power, kinds, fading)| Weighing {
            like_from: 4.0,
            dislike,
            count_power,
            rating_power,
            kinds,
            fading,
        },
    )
}

impl People {
    fn histories(&self) -> Histories<'_> {
        Histories {
            items: self.items.pattern(),
            ratings: self.has[0].then_some(&self.ratings),
            times: self.has[1].then_some(&self.times),
            weights: self.has[2].then_some(&self.weights),
            counts: self.has[3].then_some(&self.counts),
            boosted: self.has[4].then_some(&self.boosted),
            kinds: self.has[5].then_some(&self.kinds),
        }
    }

    fn strengths(&self, weighing: &Weighing, row: usize) -> Vec<f64> {
        let span = self.items.pattern().span(row);
        let times = &self.times[span.clone()];
        let faded = |time: f64| {
            let later = times.iter().filter(|&&other| other > time).count() as f64;
            let latest = |below: f64| {
                times
                    .iter()
                    .filter(|&&t| t < below)
                    .fold(time, |a, &b| a.max(b))
            };
            match weighing.fading {
                Fading::None => 1.0,
                Fading::Hyperbolic(recency) => recency / (recency + later),
                Fading::Exponential(recency) => (-later / recency).exp(),
                Fading::HalfLife { length, step, .. } if time >= LISTED => {
                    0.5f64.powf((latest(f64::MAX) - time) * step / length)
                }
                Fading::HalfLife { length, now, .. } => {
                    0.5f64.powf((latest(LISTED).max(now) - time) / length)
                }
            }
        };
        let rated: Vec<f64> = self.ratings[span.clone()]
            .iter()
            .copied()
            .filter(|r| !r.is_nan())
            .collect();
        let usual = rated.iter().product::<f64>().powf(1.0 / rated.len() as f64);
        let by_kind = self.has[5] && weighing.kinds != 0;
        let plain = |at: usize| {
            let liking = if self.ratings[at] < 4.0 {
                weighing.dislike.into()
            } else {
                1.0
            };
            let amount = if self.ratings[at].is_nan() {
                1.0
            } else {
                self.ratings[at] / usual
            };
            let factors = [
                liking * amount.powf(weighing.rating_power),
                faded(self.times[at]),
                if by_kind { 1.0 } else { self.weights[at] },
                (self.counts[at] as f64).powf(weighing.count_power),
            ];
            if by_kind && self.kinds[at] & weighing.kinds == 0 {
                return 0.0;
            }
            (0..4)
                .filter(|&k| self.has[k])
                .map(|k| factors[k])
                .product::<f64>()
        };
        let raised = 1.0 + span.clone().map(plain).sum::<f64>().sqrt();
        span.map(|at| {
            if self.has[4] && self.boosted[at] {
                raised
            } else {
                plain(at)
            }
        })
        .collect()
    }
}

#[derive(Debug)]
struct Piece {
    /// 0 is sparse, 1 dense, 2 factored, 3 a prior and 4 foreign.
    kind: usize,
    matrix: Table,
    vectors: (Table, Table),
    prior: Vec<f64>,
    weighing: Weighing,
    scale: [f64; 2],
    weights: [[f64; 2]; 2],
}

/// It may cover fewer sources and candidates than there are.
fn piece(width: usize, kinds: usize) -> impl Strategy<Value = Piece> {
    (1..=width, 1..=width).prop_flat_map(move |(rows, columns)| {
        let weights = [[0.0..2.0, 0.0..2.0], [0.0..2.0, 0.0..2.0]];
        let candidates = (1..=columns).prop_flat_map(|count| table(count, 16));
        let tables = (table(rows, columns), (table(rows, 16), candidates));
        let fields = (
            0..kinds,
            tables,
            vec(-2.0..2.0, columns),
            weighing(),
            [-1.0..1.0, 0.0..1.0],
            weights,
        );
        fields.prop_map(
            |(kind, (matrix, vectors), prior, weighing, scale, weights)| Piece {
                kind,
                matrix,
                vectors,
                prior,
                weighing,
                scale,
                weights,
            },
        )
    })
}

const ENDS: [f64; 2] = [0.5, 2.0];

impl Piece {
    /// Of the candidates that have a vector.
    fn first(&self) -> usize {
        self.matrix.columns - self.vectors.1.rows
    }

    fn part(&self) -> Part<'_> {
        let linear = |weights| Term::Linear(weights, self.weighing);
        let term = match self.kind {
            0 => linear(Weights::Sparse(self.matrix.sparse())),
            1 => linear(Weights::Dense(self.matrix.dense())),
            2 => linear(Weights::Factored(
                self.vectors.0.dense(),
                self.vectors.1.dense(),
                self.first(),
            )),
            3 => Term::Prior(&self.prior),
            _ => Term::Foreign,
        };
        Part {
            term,
            scale: self.scale,
            weights: self.weights,
        }
    }

    fn weight(&self, source: usize, item: usize) -> f64 {
        match self.kind {
            _ if source >= self.matrix.rows || item >= self.matrix.columns => 0.0,
            0 | 1 => self.matrix.at(source, item),
            2 if item >= self.first() => (0..16)
                .map(|k| self.vectors.0.at(source, k) * self.vectors.1.at(item - self.first(), k))
                .sum(),
            _ => 0.0,
        }
    }

    fn multiplier(&self, strengths: &[f64], seen: bool) -> f64 {
        let length = strengths.len() as f64;
        let total = if self.kind < 3 {
            strengths.iter().sum()
        } else {
            length
        };
        let long = ((length.ln() - ENDS[0]) / (ENDS[1] - ENDS[0])).clamp(0.0, 1.0);
        let [a, b] = self.weights[usize::from(seen)];
        ((1.0 - long) * a + long * b) / self.scale[0].exp() / (total + 0.1).powf(self.scale[1])
    }
}

/// What each item of the history adds to a candidate, and then what the priors add.
fn terms(pieces: &[Piece], people: &People, row: usize, item: usize) -> Vec<f64> {
    let sources = people.items.pattern().row(row);
    let mut terms = vec![0.0; sources.len() + 1];
    for piece in pieces {
        let strengths = people.strengths(&piece.weighing, row);
        let multiplier = piece.multiplier(&strengths, people.items.at(row, item) != 0.0);
        for (at, &source) in sources.iter().enumerate() {
            terms[at] += multiplier * strengths[at] * piece.weight(source as usize, item);
        }
        if piece.kind == 3 {
            terms[sources.len()] += multiplier * piece.prior.get(item).unwrap_or(&0.0);
        }
    }
    terms
}

fn close(found: &[f64], expected: &[f64], error: f64) -> bool {
    found.len() == expected.len()
        && found
            .iter()
            .zip(expected)
            .all(|(a, b)| (a - b).abs() <= error * (1.0 + b.abs()))
}

/// Half of the blends are all sparse, and most histories short, since those take another way.
fn world() -> impl Strategy<Value = (People, Vec<Piece>, Vec<bool>)> {
    let sizes = (
        prop_oneof![4 => 1..6usize, 1 => 60..140usize],
        1..24usize,
        select(vec![1, 5]),
        select(vec![1, 8]),
    );
    sizes.prop_flat_map(|(rows, width, kinds, thinning)| {
        let thinned = move |full: Table| {
            Table::new(rows, width, |i, j| {
                f32::from((i + j) % thinning == 0 && full.at(i, j) != 0.0)
            })
        };
        (
            table(rows, width).prop_map(thinned).prop_flat_map(people),
            vec(piece(width, kinds), 1..4),
            vec(prop::bool::weighted(0.8), width),
        )
    })
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn strengths_match(people in table(4, 12).prop_flat_map(people), weighing in weighing()) {
        for row in 0..4 {
            prop_assert!(close(&weighing.strengths(&people.histories(), row), &people.strengths(&weighing, row), 1e-6));
        }
    }

    #[test]
    fn scores_lists_and_amounts_match((people, pieces, allowed) in world(), n in 0..12usize) {
        let (histories, rows, width) = (people.histories(), people.items.rows, allowed.len());
        let all: Vec<Vec<f64>> = (0..rows * width).map(|at| terms(&pieces, &people, at / width, at % width)).collect();
        let expected: Vec<f64> = all.iter().map(|terms| terms.iter().sum()).collect();
        let fallback: Vec<f64> = (0..width).map(|item| (item % 4) as f64).collect();
        for ((_, arch), job) in paths().into_iter().zip(jobs().iter().cycle()) {
            let blend = Blend { parts: pieces.iter().map(Piece::part).collect(), ends: ENDS, width, arch };
            let mut scores = vec![0.0; rows * width];
            blend.scores(job, &histories, &mut scores).unwrap();
            prop_assert!(close(&scores, &expected, 1e-3));

            let candidates: Vec<i32> = (0..2 * rows).map(|at| (at * 7 % width) as i32).collect();
            let sampled: Vec<f64> = (0..2 * rows).map(|at| scores[at / 2 * width + at * 7 % width]).collect();
            prop_assert!(close(&blend.sampled(job, &histories, &candidates, 2).unwrap(), &sampled, 1e-3));

            // Parts that share their vectors take one pass.
            let twice = Blend { parts: [&blend.parts[..]; 2].concat(), ..blend };
            let mut halves = vec![0.0; rows * width];
            twice.scores(job, &histories, &mut halves).unwrap();
            halves.iter_mut().for_each(|score| *score /= 2.0);
            prop_assert!(close(&halves, &expected, 1e-3));

            let strengths = people.strengths(&pieces[0].weighing, 0);
            let multipliers = [false, true].map(|seen| pieces[0].multiplier(&strengths, seen));
            prop_assert!(close(&blend.multipliers(&histories, 0)[0], &multipliers, 1e-5));

            let repeats = (n % 2 == 1).then_some(&people.weights[..]);
            let entries = (0..rows).flat_map(|row| histories.items.row(row).iter().map(move |&item| row * width + item as usize));
            entries.zip(repeats.unwrap_or_default()).for_each(|(cell, more)| scores[cell] += more);
            for row in (0..rows).filter(|&row| histories.items.row(row).is_empty()) {
                scores[row * width..][..width].copy_from_slice(&fallback);
            }
            for (mode, admits) in MODES {
                let filter = Filter { seen: histories.items, mode, allowed: Some(&allowed) };
                let found = blend.rank(job, &histories, (filter, &fallback), repeats, n, true).unwrap();
                let lists = sorted(&scores, width, n, |i, j, _| allowed[j] && admits[usize::from(people.items.at(i, j) != 0.0)]);
                prop_assert_eq!(&found.lists, &lists);
                let (mut rest, mut amounts, mut alone) = (&lists.indices[..], Vec::new(), Vec::new());
                for (row, &length) in lists.lengths.iter().enumerate() {
                    let listed;
                    (listed, rest) = rest.split_at(length as usize);
                    alone.extend(blend.amounts(&histories, row, listed));
                    let of_source = |at: usize| listed.iter().map(|&item| all[row * width + item as usize][at]).collect::<Vec<_>>();
                    amounts.extend((0..histories.items.row(row).len()).flat_map(of_source));
                }
                prop_assert!(close(&found.amounts, &amounts, 1e-4));
                prop_assert_eq!(found.amounts, alone);
            }
        }
    }
}
