//! How much each item of a history counts: by its rating, its kind of event, its repeats and its age.

use crate::matrix::Pattern;

/// Times from here up are places in a list that a caller gave, which come after every real time.
pub const LISTED: f64 = 1e15;

/// A block of histories. Each column has a value for each entry of the pattern.
#[derive(Clone, Copy)]
pub struct Histories<'a> {
    pub items: Pattern<'a>,
    pub ratings: Option<&'a [f64]>,
    pub times: Option<&'a [f64]>,
    pub weights: Option<&'a [f64]>,
    pub counts: Option<&'a [i64]>,
    pub boosted: Option<&'a [bool]>,
    /// A bit for each kind of event that the person has had with the item.
    pub kinds: Option<&'a [u64]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fading {
    None,
    /// 1 / (1 + later items / this)
    Hyperbolic(f64),
    /// exp(-later items / this)
    Exponential(f64),
    /// By age at `now`, or at the history's latest time if that is later. Listed items lie `step` apart.
    HalfLife {
        length: f64,
        now: f64,
        step: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weighing {
    pub like_from: f64,
    pub dislike: f32,
    pub count_power: f64,
    /// For ratings that count plays or hours: the power of each, as a multiple of the history's usual one.
    pub rating_power: f64,
    /// If any bit is set, only items with such an event count, and each of them in full.
    pub kinds: u64,
    pub fading: Fading,
}

/// For each time, how many are later.
fn later(times: &[f64]) -> impl Iterator<Item = f64> {
    let mut sorted = times.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let count = move |time: &f64| sorted.len() - sorted.partition_point(|other| other <= time);
    times.iter().map(count).map(|count| count as f64)
}

/// Each amount over their geometric mean, within bounds, so that no unit or outlier matters. NaN gives 1.
fn against_usual(amounts: &[f64]) -> impl Iterator<Item = f64> {
    const FARTHEST: f64 = 30.0;
    let positive = amounts.iter().filter(|&&amount| amount > 0.0);
    let logs: f64 = positive.clone().map(|amount| amount.ln()).sum();
    let usual = (logs / positive.count().max(1) as f64).exp();
    amounts.iter().map(move |amount| match amount.is_nan() {
        true => 1.0,
        false => (amount / usual).clamp(1.0 / FARTHEST, FARTHEST),
    })
}

fn fade(strengths: &mut [f64], factors: impl Iterator<Item = f64>) {
    for (strength, factor) in strengths.iter_mut().zip(factors) {
        *strength *= factor;
    }
}

impl Weighing {
    /// Rounded to single precision, like the weights that they multiply.
    pub fn strengths(&self, histories: &Histories, row: usize) -> Vec<f64> {
        let span = histories.items.span(row);
        let wanted = |&kinds: &u64| f64::from(kinds & self.kinds != 0);
        let mut strengths = match (histories.kinds, histories.weights) {
            (Some(kinds), _) if self.kinds != 0 => kinds[span.clone()].iter().map(wanted).collect(),
            (_, Some(weights)) => weights[span.clone()].to_vec(),
            _ => vec![1.0; span.len()],
        };
        if let Some(ratings) = histories.ratings {
            // An item that was only listed has a rating of NaN, which is no dislike.
            let factor = |&rating: &f64| match rating < self.like_from {
                true => self.dislike.into(),
                false => 1.0,
            };
            fade(&mut strengths, ratings[span.clone()].iter().map(factor));
            if self.rating_power != 0.0 {
                let ratios = against_usual(&ratings[span.clone()]);
                fade(&mut strengths, ratios.map(|r| r.powf(self.rating_power)));
            }
        }
        if let Some(counts) = histories.counts.filter(|_| self.count_power != 0.0) {
            let factor = |&count: &i64| (count as f64).powf(self.count_power);
            fade(&mut strengths, counts[span.clone()].iter().map(factor));
        }
        if let Some(times) = histories.times {
            self.fading.apply(&mut strengths, &times[span.clone()]);
        }
        if let Some(boosted) = histories.boosted {
            // The rest of a history adds up to about the root of its length.
            let raised = 1.0 + strengths.iter().sum::<f64>().sqrt();
            let entries = strengths.iter_mut().zip(&boosted[span]);
            entries.for_each(|(strength, &on)| *strength = if on { raised } else { *strength });
        }
        for strength in &mut strengths {
            *strength = f64::from(*strength as f32);
        }
        strengths
    }
}

impl Fading {
    fn apply(self, strengths: &mut [f64], times: &[f64]) {
        match self {
            Self::None => {}
            Self::Hyperbolic(recency) => {
                fade(strengths, later(times).map(|n| 1.0 / (1.0 + n / recency)));
            }
            Self::Exponential(recency) => {
                let factor = |n: f64| (-(n / recency).min(30.0)).exp();
                fade(strengths, later(times).map(factor));
            }
            Self::HalfLife { length, now, step } => {
                let last = times.iter().copied().fold(LISTED, f64::max);
                let real = times.iter().copied().filter(|&time| time < LISTED);
                let now = real.fold(now, f64::max);
                let factor = |&time: &f64| {
                    let age = match time < LISTED {
                        true => now - time,
                        false => (last - time) * step,
                    };
                    (-(age / length).min(40.0)).exp2()
                };
                fade(strengths, times.iter().map(factor));
            }
        }
    }
}
