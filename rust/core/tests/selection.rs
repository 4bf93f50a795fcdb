//! The rules of a list, against a version that checks the whole list anew for each candidate.

mod common;

use common::{Table, config, jobs};
use proptest::prelude::*;
use whyrec_core::selection::{Apart, Cap, Diversity, Rules, select_all};

const ITEMS: usize = 14;

fn table(columns: usize) -> impl Strategy<Value = Table> {
    let cells = prop::collection::vec(prop::bool::weighted(0.3), ITEMS * columns);
    cells.prop_map(move |c| Table::new(ITEMS, columns, |r, at| c[r * columns + at] as u8 as f32))
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_list_is_the_greedy_one(
        order in Just(Vec::from_iter(0..ITEMS as i32)).prop_shuffle(),
        groups in table(4),
        vectors in table(5),
        has in prop::collection::vec(0..4u64, ITEMS),
        most in 1..4u32,
        strength in prop::sample::select(vec![0.0, 0.25, 0.5]),
        pin in prop::option::of((0..ITEMS as i32, 1..9usize)),
        n in 1..10usize,
    ) {
        let scores = Vec::from_iter((0..ITEMS).map(|place| ((ITEMS - place) / 2) as f64));
        let score = |item: i32| scores[order.iter().position(|&each| each == item).unwrap()];
        let shuns = Vec::from_iter(has.iter().map(|bits| (bits >> 1) | ((bits & 1) << 1)));
        let pinned = Vec::from_iter(pin.map(|pin| pin.0));

        let fits = |item: i32, others: &[i32]| {
            let holds = |item: i32, group| groups.at(item as usize, group) > 0.0;
            let count = |group| others.iter().filter(|&&other| holds(other, group)).count();
            (0..4).all(|group| !holds(item, group) || count(group) < most as usize)
                && others.iter().all(|&other| shuns[item as usize] & has[other as usize] == 0)
        };
        let dot = |a: i32, b: i32| -> f64 {
            (0..5).map(|at| vectors.at(a as usize, at) * vectors.at(b as usize, at)).sum()
        };
        let free = Vec::from_iter(order.iter().copied().filter(|item| !pinned.contains(item)));
        let (best, worst) = (score(free[0]), score(free[free.len() - 1]));
        let mut slow: Vec<i32> = Vec::new();
        while slow.len() < n {
            let taken = [&slow[..], &pinned[..]].concat();
            let claim = |item: i32| {
                let likeness: f64 = slow.iter().map(|&other| dot(item, other)).sum();
                (1.0 - strength) * (score(item) - worst) / (best - worst) - strength * likeness
            };
            let open = free.iter().filter(|&&item| !taken.contains(&item) && fits(item, &taken));
            match open.rev().max_by(|&&a, &&b| claim(a).total_cmp(&claim(b))) {
                Some(&item) => slow.push(item),
                None => break,
            }
        }
        if let Some((item, rank)) = pin {
            slow.insert((rank - 1).min(slow.len()), item);
        }
        slow.truncate(n);

        let rules = Rules {
            caps: vec![Cap { groups: groups.sparse(), most }],
            apart: Some(Apart { has: &has, shuns: &shuns }),
            diversity: (strength > 0.0).then_some(Diversity { strength, vectors: vectors.sparse(), pool: ITEMS }),
            pins: Vec::from_iter(pin),
        };
        let pinned_scores = Vec::from_iter(pinned.iter().map(|&item| score(item)));
        let row = ((&order[..], &scores[..]), (&pinned[..], &pinned_scores[..]));
        for job in jobs() {
            let lists = select_all(&job, &[row; 20], &rules, n).unwrap();
            prop_assert_eq!(&lists.indices, &slow.repeat(20));
            prop_assert!(lists.indices.iter().zip(&lists.scores).all(|(&item, &s)| score(item) == s));
        }
    }
}
