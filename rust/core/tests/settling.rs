//! Settling, against a version that follows each unit on its own.

mod common;

use common::config;
use proptest::prelude::*;
use whyrec_core::settling::{Event, Kind, Pair, by_pair};

const CART: usize = 0;
const LIKE: usize = 1;
const REMOVAL: usize = 2;
const DISLIKE: usize = 3;

fn kinds() -> Vec<Kind> {
    let undoing = |kind, by_quantity, hides| Kind {
        undoes: vec![kind],
        by_quantity,
        hides,
        ..Kind::default()
    };
    let plain = Kind::default;
    vec![
        plain(),
        plain(),
        undoing(CART, true, false),
        undoing(LIKE, false, true),
    ]
}

fn event(&(time, kind, quantity): &(u8, usize, u8)) -> Event {
    Event {
        index: 0,
        kind,
        time: time.into(),
        due: time.into(),
        basket: 0,
        quantity: quantity.into(),
        rating: f64::NAN,
        weight: 1.0,
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn undoings_take_the_latest_units(given in prop::collection::vec((0..6u8, 0..4usize, 1..4u8), 0..16)) {
        let mut distinct = given.clone();
        distinct.sort();
        distinct.dedup();
        let (mut units, mut disliked): (Vec<(u8, usize)>, _) = (Vec::new(), false);
        for (time, kind, quantity) in distinct {
            for _ in 0..quantity {
                match kind {
                    REMOVAL => drop(units.iter().rposition(|u| u.1 == CART).map(|at| units.remove(at))),
                    DISLIKE => units.retain(|unit| unit.1 != LIKE),
                    _ => units.push((time, kind)),
                }
            }
            disliked |= kind == DISLIKE;
        }

        let mut pair = Pair::default();
        for events in [given.clone(), given.repeat(2).into_iter().rev().collect()] {
            pair.settle(events.iter().map(event), &kinds());
            let each_unit = |e: &Event| vec![(e.time as u8, e.kind); e.quantity as usize];
            prop_assert_eq!(&Vec::from_iter(pair.standing.iter().flat_map(each_unit)), &units);
            prop_assert_eq!(pair.hidden, disliked && units.iter().all(|unit| unit.1 != LIKE));
        }
    }

    #[test]
    fn a_return_takes_from_its_own_order_first(
        bought in prop::collection::vec(1..4u8, 1..5),
        named in 0..6usize,
        returned in 1..6u8,
    ) {
        let mut kinds = kinds();
        kinds[CART].once_per_basket = true;
        let of_order = |order: usize, event| Event { basket: order as i64 + 1, ..event };
        let orders = (0..bought.len()).map(|at| of_order(at, event(&(at as u8, CART, bought[at]))));
        let mut pair = Pair::default();
        pair.settle(orders.chain([of_order(named, event(&(9, REMOVAL, returned)))]), &kinds);

        let mut units = Vec::from_iter((0..bought.len()).flat_map(|at| vec![at; bought[at].into()]));
        for _ in 0..returned {
            match units.iter().position(|&order| order == named) {
                Some(at) => drop(units.remove(at)),
                None => drop(units.pop()),
            }
        }
        let each_unit = |e: &Event| vec![e.basket as usize - 1; e.quantity as usize];
        prop_assert_eq!(Vec::from_iter(pair.standing.iter().flat_map(each_unit)), units);
    }

    #[test]
    fn rows_are_ordered_by_person_and_item(pairs in prop::collection::vec((0..5i32, 0..6i32), 0..40)) {
        let (rows, items): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
        let mut slow = Vec::from_iter(0..pairs.len() as u32);
        slow.sort_by_key(|&at| pairs[at as usize]);
        prop_assert_eq!(by_pair(&rows, &items, 5), slow);
    }
}
