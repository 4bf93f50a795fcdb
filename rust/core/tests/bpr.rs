//! The sampler's promises, and the gradient loop beside a scalar one.

mod common;

use common::{Table, config, jobs, table};
use proptest::prelude::*;
use whyrec_core::bpr::{Epoch, Factors, Rates, fold_in, train_epoch};
use whyrec_core::job::{Job, Stopped};
use whyrec_core::simd::{Arch, paths};

const RATES: Rates = Rates {
    learning: 0.05,
    user: 0.1,
    positive: 0.2,
    negative: 0.3,
};

/// User 0 has every item, and user 1 all but one, so that whole blocks are theirs.
fn likes() -> impl Strategy<Value = Table> {
    (2..20usize, 2..300usize)
        .prop_flat_map(|(users, items)| table(users, items))
        .prop_map(|random| {
            Table::new(random.rows, random.columns, |user, item| match user {
                0 => 1.0,
                1 => f32::from(item > 0),
                _ => random.at(user, item).abs().min(1.0) as f32,
            })
        })
}

fn start(rows: usize, width: usize) -> Table {
    Table::new(rows, width, |i, j| {
        ((i * 31 + j * 17) % 13) as f32 / 40.0 - 0.15
    })
}

fn trained(
    job: &Job,
    arch: Arch,
    likes: &Table,
    width: usize,
    seed: u64,
) -> Result<Vec<f32>, Stopped> {
    let (mut users, mut items) = (
        start(likes.rows, width).values,
        start(likes.columns, width).values,
    );
    let mut biases = vec![0.0; likes.columns];
    let epoch = Epoch::sample(job, likes.sparse(), width, seed, 0)?;
    let mut factors = Factors {
        users: &mut users,
        items: &mut items,
        biases: &mut biases,
        width,
    };
    train_epoch(job, arch, RATES, &epoch, &mut factors)?;
    Ok([users, items, biases].concat())
}

fn trained_plainly(likes: &Table, width: usize, seed: u64) -> Vec<f32> {
    let (mut users, mut items) = (
        start(likes.rows, width).values,
        start(likes.columns, width).values,
    );
    let mut biases = vec![0.0f32; likes.columns];
    let epoch = Epoch::sample(&Job::default(), likes.sparse(), width, seed, 0).unwrap();
    for [u, p, n] in epoch.triples() {
        let dot: f32 = (0..width)
            .map(|f| users[u * width + f] * (items[p * width + f] - items[n * width + f]))
            .sum();
        let slope = 1.0 / (1.0 + (dot + biases[p] - biases[n]).exp());
        for f in 0..width {
            let (user, positive, negative) = (
                users[u * width + f],
                items[p * width + f],
                items[n * width + f],
            );
            users[u * width + f] +=
                RATES.learning * (slope * (positive - negative) - RATES.user * user);
            items[p * width + f] += RATES.learning * (slope * user - RATES.positive * positive);
            items[n * width + f] += RATES.learning * (-slope * user - RATES.negative * negative);
        }
        biases[p] += RATES.learning * slope;
        biases[n] -= RATES.learning * slope;
    }
    [users, items, biases].concat()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn an_epoch_takes_each_pair_once_with_a_negative_that_the_user_lacks(likes in likes(), seed: u64) {
        let triples = Epoch::sample(&jobs()[1], likes.sparse(), 4096, seed, 3).unwrap().triples();
        prop_assert!(triples.iter().all(|&[user, _, negative]| likes.at(user, negative) == 0.0));
        let mut pairs: Vec<_> = triples.iter().map(|&[user, item, _]| (user, item as i32)).collect();
        pairs.sort_unstable();
        let likes = likes.sparse();
        let expected: Vec<_> = (0..likes.rows())
            .filter(|&user| likes.indices(user).len() < likes.columns())
            .flat_map(|user| likes.indices(user).iter().map(move |&item| (user, item)))
            .collect();
        prop_assert_eq!(pairs, expected);
    }

    #[test]
    fn every_path_agrees_with_the_plain_loop_and_threads_change_no_bit(
        likes in likes(), lanes in 1..7usize, seed: u64,
    ) {
        let (width, [alone, threaded]) = (16 * lanes, jobs());
        let expected = trained_plainly(&likes, width, seed);
        for (name, arch) in paths() {
            let found = trained(&alone, arch, &likes, width, seed).unwrap();
            prop_assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-4), "{name}");
            prop_assert_eq!(trained(&threaded, arch, &likes, width, seed).unwrap(), found);
        }
    }

    #[test]
    fn a_trace_adds_up_to_the_folded_in_vector_and_replays_it(likes in likes(), seed: u64) {
        let (items, before) = (start(likes.columns, 32), start(likes.rows, 32));
        let biases: Vec<f32> = (0..likes.columns).map(|item| (item % 3) as f32 / 5.0).collect();
        for (_, arch) in paths() {
            let mut users = before.values.clone();
            let fixed = (items.dense(), &biases[..]);
            let traces = fold_in(&jobs()[1], arch, RATES, fixed, likes.sparse(), (2, seed), &mut users, true).unwrap();
            for (user, trace) in traces.iter().enumerate() {
                let mut summed: Vec<f64> = (0..32).map(|f| trace.kept * before.at(user, f)).collect();
                let mut replayed: Vec<f64> = (0..32).map(|f| before.at(user, f)).collect();
                let steps = trace.positives.iter().zip(&trace.negatives).zip(&trace.weights);
                for (at, ((&p, &n), weight)) in steps.enumerate() {
                    let rate = if at < trace.weights.len() / 2 { 0.05 } else { 0.025 };
                    let (p, n) = (p as usize, n as usize);
                    prop_assert!(likes.at(user, p) == 1.0 && likes.at(user, n) == 0.0);
                    let gap = |f| items.at(p, f) - items.at(n, f);
                    let margin = (0..32).map(|f| replayed[f] * gap(f)).sum::<f64>() + f64::from(biases[p] - biases[n]);
                    for f in 0..32 {
                        summed[f] += weight * gap(f);
                        replayed[f] += rate * (gap(f) / (1.0 + margin.exp()) - 0.1 * replayed[f]);
                    }
                }
                for (f, &found) in users[user * 32..][..32].iter().enumerate() {
                    prop_assert!((f64::from(found) - summed[f]).abs() < 1e-4);
                    prop_assert!((f64::from(found) - replayed[f]).abs() < 1e-4);
                }
            }
        }
    }
}

#[test]
fn negatives_are_evenly_spread() {
    // The second user lacks so few that many of their steps find no negative in the block.
    let likes = Table::new(2, 256, |user, item| f32::from(item < [30, 250][user]));
    let mut counts = [[0.0f64; 256]; 2];
    for epoch in 0..3000 {
        let epoch = Epoch::sample(&Job::default(), likes.sparse(), 64, 7, epoch).unwrap();
        for [user, _, negative] in epoch.triples() {
            counts[user][negative] += 1.0;
        }
    }
    for (counts, liked) in counts.iter().zip([30, 250]) {
        let expected = 3000.0 * liked as f64 / (256 - liked) as f64;
        let tolerance = if liked == 30 { 0.2 } else { 0.04 };
        assert!(
            counts[liked..]
                .iter()
                .all(|count| (count / expected - 1.0).abs() < tolerance)
        );
    }
}

#[test]
fn a_stopped_job_gives_no_result() {
    let (job, likes) = (Job::default(), Table::new(3, 5, |i, j| f32::from(i == j)));
    job.stop();
    assert_eq!(trained(&job, Arch::Scalar, &likes, 16, 0), Err(Stopped));
}

#[test]
fn rounds_that_run_as_one_give_the_same_model_as_the_plain_loop() {
    // These make 16 and 36 blocks, which one thread and three take in different groups.
    for items in [1100, 9000] {
        let likes = Table::new(80, items, |user, item| {
            f32::from((user * 7 + item) % 11 == 0)
        });
        let expected = trained_plainly(&likes, 16, 5);
        let [alone, threaded] =
            jobs().map(|job| trained(&job, paths()[0].1, &likes, 16, 5).unwrap());
        assert!(
            alone
                .iter()
                .zip(&expected)
                .all(|(a, b)| (a - b).abs() < 1e-4)
        );
        assert_eq!(alone, threaded);
    }
}
