//! The arithmetic of one gradient step.

use pulp::Simd;

use super::Rates;
use crate::simd::{LANES, exp, prefetch};

/// `user · (positive - negative)`
#[inline(always)]
pub fn margin<S: Simd>(simd: S, user: &[f32], positive: &[f32], negative: &[f32]) -> f32 {
    // Four sums hide the latency of the multiply-add.
    let [user, positive, negative] =
        [user, positive, negative].map(|row| S::as_simd_f32s(row).0.as_chunks::<4>());
    let mut sums = [simd.splat_f32s(0.0); 4];
    for ((u, p), n) in user.0.iter().zip(positive.0).zip(negative.0) {
        for at in 0..4 {
            sums[at] = simd.mul_add_e_f32s(u[at], simd.sub_f32s(p[at], n[at]), sums[at]);
        }
    }
    for ((&u, &p), &n) in user.1.iter().zip(positive.1).zip(negative.1) {
        sums[0] = simd.mul_add_e_f32s(u, simd.sub_f32s(p, n), sums[0]);
    }
    let [a, b, c, d] = sums;
    simd.reduce_sum_f32s(simd.add_f32s(simd.add_f32s(a, b), simd.add_f32s(c, d)))
}

/// The learning rate times the slope of `ln sigmoid` at `margin`.
#[inline(always)]
pub fn push(rates: Rates, margin: f32) -> f32 {
    // The cap keeps the result, and so the vectors, clear of slow subnormal numbers.
    rates.learning / (1.0 + exp(margin.clamp(-30.0, 30.0)))
}

/// Moves all three vectors, each by the old values of the others.
/// It goes backward, since of long rows only the ends are still in the nearest cache after `margin`.
/// This is bound by stores, so the `next` step's rows are fetched meanwhile.
#[inline(always)]
pub fn update<S: Simd>(
    simd: S,
    rates: Rates,
    push: f32,
    rows: [&mut [f32]; 3],
    next: [*const f32; 3],
) {
    let [user, positive, negative] = rows.map(|row| row.as_chunks_mut::<LANES>().0);
    let keep_user = simd.splat_f32s(1.0 - rates.learning * rates.user);
    let keep_positive = simd.splat_f32s(1.0 - rates.learning * rates.positive);
    let keep_negative = simd.splat_f32s(1.0 - rates.learning * rates.negative);
    let (toward, away) = (simd.splat_f32s(push), simd.splat_f32s(-push));
    let lines = user.iter_mut().zip(positive).zip(negative);
    for (at, ((user, positive), negative)) in lines.enumerate().rev() {
        if S::F32_LANES >= 8 {
            for row in next {
                prefetch(row.wrapping_add(at * LANES));
            }
        }
        let [user, positive, negative] =
            [user, positive, negative].map(|line| S::as_mut_simd_f32s(line).0);
        for ((user, positive), negative) in user.iter_mut().zip(positive).zip(negative) {
            let (u, p, n) = (*user, *positive, *negative);
            *user = simd.mul_add_e_f32s(toward, simd.sub_f32s(p, n), simd.mul_f32s(keep_user, u));
            *positive = simd.mul_add_e_f32s(toward, u, simd.mul_f32s(keep_positive, p));
            *negative = simd.mul_add_e_f32s(away, u, simd.mul_f32s(keep_negative, n));
        }
    }
}
