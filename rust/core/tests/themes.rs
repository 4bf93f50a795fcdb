//! Counts of pairs, themes and the choice among them, beside slow and obvious versions.

mod common;

use std::collections::BTreeSet;

use common::{Table, config, jobs, sorted, table};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use whyrec_core::cooccurrence::cooccurrences;
use whyrec_core::reasons::choice::{
    Deeds, FAIR, choose, completed, last_resort, options, sharpened,
};
use whyrec_core::reasons::greedy_cover::{Block, cover};
use whyrec_core::reasons::sentences::year_and_month;
use whyrec_core::reasons::themes::{Account, FAINT, accounts, for_the_analyst};
use whyrec_core::reasons::{About, Case, Kind, MOST, Tables, Theme};

const ITEMS: usize = 14;
const RATED: usize = 12;
const FACTS: usize = 6;
const LISTED: usize = 5;

fn slow_cover(tables: &Tables, case: &Case, column: usize) -> Vec<Block> {
    let item = case.candidates[column] as usize;
    let source = |place: usize| case.history[place] as usize;
    let amount = |place: usize| case.amounts[place * LISTED + column];
    let holds = |item: usize, fact: usize| tables.facts.cell(item, fact) != 0.0;
    let block = |fact, places: Vec<usize>| Block {
        fact,
        amount: places.iter().map(|&place| amount(place)).sum(),
        places,
    };
    let by_facts = case.by_facts || item >= RATED;
    let worth = [tables.worth, tables.worth_by_facts][usize::from(by_facts)];
    let mut left: Vec<usize> = (0..case.history.len()).collect();
    left.retain(|&place| {
        let is_other = tables.namesakes[source(place)] != tables.namesakes[item];
        let is_low = case.ratings.unwrap()[place] < tables.low_below;
        amount(place) > 0.0 && is_other && !is_low && tables.citable[source(place)]
    });
    left.sort_by(|&a, &b| amount(b).total_cmp(&amount(a)));
    let mut blocks = Vec::new();
    for _ in 0..MOST {
        let mut best = block(None, left.iter().copied().take(MOST).collect());
        let mut most = best.amount;
        for fact in (0..FACTS).filter(|&fact| holds(item, fact)) {
            let places = left.iter().copied().filter(|&at| holds(source(at), fact));
            let option = block(Some(fact as i32), places.collect());
            if option.amount * f64::from(worth[fact]) > most {
                (most, best) = (option.amount * f64::from(worth[fact]), option);
            }
        }
        left.retain(|place| !best.places.contains(place));
        blocks.extend((most > 0.0).then_some(best));
    }
    blocks
}

fn slow_themes(tables: &Tables, case: &Case, column: usize) -> Vec<Theme> {
    let item = case.candidates[column];
    let amounts =
        Vec::from_iter((0..case.history.len()).map(|at| case.amounts[at * LISTED + column]));
    let popularity = (case.totals[column] - amounts.iter().sum::<f64>()).max(0.0);
    let whole = amounts.iter().filter(|&&each| each > 0.0).sum::<f64>() + popularity;
    let own = case.history.iter().position(|&each| each == item);
    let least = case.min_people + u32::from(own.is_some());
    let link = |&at: &usize| tables.links.cell(case.history[at] as usize, item as usize) as u32;
    let mut all = Vec::new();
    for Block {
        fact,
        places,
        amount,
    } in slow_cover(tables, case, column)
    {
        let counts: Vec<u32> = places.iter().map(link).collect();
        let (kind, counts) = match fact {
            Some(_) => (Kind::Fact, Vec::new()),
            None if counts.iter().all(|&count| count >= least) => (Kind::People, counts),
            None => (Kind::Item, Vec::new()),
        };
        all.push(Theme {
            kind,
            share: amount / whole,
            places,
            counts,
            fact,
        });
    }
    let fans = tables
        .fans
        .get(item as usize)
        .filter(|&&fans| fans >= least && popularity > 0.0);
    all.extend(fans.map(|&fans| Theme {
        counts: vec![fans],
        ..Theme::new(Kind::Popular, popularity / whole, Vec::new())
    }));
    all.sort_by(|a, b| b.share.total_cmp(&a.share));
    if let Some(own) = own.filter(|&own| amounts[own] > 0.0) {
        all.insert(0, Theme::new(Kind::Repeat, amounts[own] / whole, vec![own]));
    }
    all.truncate(MOST);
    all.sort_by(|a, b| b.share.total_cmp(&a.share));
    let is_told =
        |theme: &&Theme| theme.kind == Kind::Repeat || theme.share >= FAINT * all[0].share;
    all.iter().filter(is_told).cloned().collect()
}

/// Each option's appeal is halved for every earlier choice that says the same. A repeat keeps its own.
fn slow_choice(
    tables: &Tables,
    deeds: Deeds,
    case: &Case,
    themes: &[Account],
) -> Vec<Option<Theme>> {
    let says = |theme: &Theme| match theme.kind {
        Kind::Repeat => "again".to_owned(),
        Kind::Fact => format!("fact {:?}", theme.fact),
        Kind::Popular => format!("fans {:?}", theme.counts),
        _ => format!("item {:?}", theme.places),
    };
    let (mut said, mut chosen) = (Vec::new(), Vec::new());
    for (column, themes) in themes.iter().enumerate() {
        let mut best: Option<(f64, Theme)> = None;
        for (appeal, theme) in options(tables, deeds, case, column, themes) {
            let wear = if theme.kind == Kind::Repeat { 1.0 } else { 0.5 };
            let earlier = said.iter().filter(|&each| *each == says(&theme));
            let claim = appeal * earlier.map(|_| wear).product::<f64>();
            if best.as_ref().is_none_or(|(most, _)| claim > *most) {
                best = Some((claim, theme));
            }
        }
        said.extend(best.iter().map(|(_, theme)| says(theme)));
        let fallback = || last_resort(tables, deeds, case, column, themes);
        chosen.push(
            best.map(|(_, theme)| completed(tables, deeds, case, column, theme))
                .or_else(fallback)
                .map(|theme| sharpened(tables, case, column, theme)),
        );
    }
    chosen
}

#[test]
fn dates_are_those_of_the_calendar() {
    let days = [
        (0, 1970, 0),
        (11_016, 2000, 1),
        (11_017, 2000, 2),
        (20_088, 2024, 11),
        (47_541, 2100, 2),
    ];
    for (day, year, month) in days {
        assert_eq!(year_and_month(f64::from(day) * 86_400.0), (year, month));
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn pairs_match(
        signed in prop_oneof![8 => (1..30usize, 1..20usize), 1 => (1..5usize, 257..270usize)]
            .prop_flat_map(|(rows, columns)| table(rows, columns)),
        (per_owner, least, k) in (1..4usize, 1..4u32, 0..8usize),
    ) {
        let groups = Table::new(signed.rows, signed.columns, |i, j| signed.at(i, j).abs() as f32);
        let owners: Vec<i32> = (0..groups.rows).map(|group| (group / per_owner) as i32).collect();
        let product = |a, b| (0..groups.rows).map(|g| groups.at(g, a) * groups.at(g, b)).sum::<f64>();
        let people = |a, b| (0..groups.rows).filter(|&g| groups.at(g, a) * groups.at(g, b) != 0.0).map(|g| owners[g]).collect::<BTreeSet<_>>().len() as u32;
        let items = groups.columns;
        let cosine = |a, b| product(a, b) * (1.0 / product(b, b).max(1.0).sqrt());
        let cosines: Vec<f64> = (0..items * items).map(|at| cosine(at / items, at % items)).collect();
        let best = sorted(&cosines, items, k, |a, b, _| a != b && people(a, b) >= least);
        let rows = best.lengths.iter().enumerate().flat_map(|(row, &length)| vec![row; length as usize]);
        let cells: BTreeSet<(usize, i32)> = rows.zip(best.indices.iter().copied()).collect();
        let expected: Vec<_> = cells.iter().map(|&(a, b)| (b, product(a, b as usize), people(a, b as usize))).collect();
        let holders = groups.transposed();
        for job in &jobs() {
            let (lists, people) = cooccurrences(job, (groups.sparse(), holders.sparse()), &owners, least, k).unwrap();
            let found: Vec<_> = (0..people.len()).map(|at| (lists.indices[at], lists.scores[at], people[at])).collect();
            prop_assert_eq!((&lists.lengths, &found), (&best.lengths, &expected));
        }
    }

    #[test]
    fn themes_and_choices_match(
        (facts, links, amounts) in (table(ITEMS, FACTS), table(ITEMS, ITEMS), table(ITEMS, LISTED)),
        worth in vec(select(vec![0.0f32, 0.5, 1.5, 3.0]), 2 * FACTS),
        (citable, namesakes) in (vec(prop::bool::weighted(0.9), ITEMS), vec(0..3 * ITEMS as i32, ITEMS)),
        history in subsequence((0..ITEMS as i32).collect::<Vec<_>>(), 0..=ITEMS),
        (ratings, fans) in (vec(select(vec![2.0, 3.0, 4.0, 5.0]), ITEMS), vec(0..5u32, RATED)),
        (candidates, popularity) in (vec(0..ITEMS as i32, LISTED), vec(-1..4, LISTED)),
        (by_facts, min_people) in (any::<bool>(), 1..3u32),
    ) {
        let (families, (worth, worth_by_facts)) = (Vec::from_iter(0..ITEMS as i32), worth.split_at(FACTS));
        let tables = Tables {
            facts: facts.sparse(), worth, worth_by_facts, citable: &citable, namesakes: &namesakes,
            reads_well: &[true; ITEMS], works: &families, popular_among: &[-1; ITEMS], low_below: 3.0,
            families: &families, links: links.sparse(), fans: &fans, recent: &[], many_fans: 0, by_order: false,
        };
        let total = |column| (0..history.len()).map(|at| amounts.at(at, column)).sum::<f64>() + f64::from(popularity[column]);
        let totals = Vec::from_iter((0..LISTED).map(total));
        let amounts = Vec::from_iter(amounts.values[..LISTED * history.len()].iter().map(|&value| f64::from(value)));
        let case = Case {
            history: &history, ratings: Some(&ratings), events: None, candidates: &candidates, amounts: &amounts,
            totals: &totals, groups: &[], about: About::Person, by_facts, min_people,
        };
        let (deeds, found) = (Deeds { like_from: 4.0, usual: 0, cart: 1, purchase: 2 }, accounts(&tables, &case));
        prop_assert_eq!(cover(&tables, &case), Vec::from_iter((0..LISTED).map(|at| slow_cover(&tables, &case, at))));
        prop_assert_eq!(Vec::from_iter(found.iter().map(|each| each.themes.clone())), Vec::from_iter((0..LISTED).map(|at| slow_themes(&tables, &case, at))));
        let chosen = choose(&tables, deeds, &case, &found, 0.5);
        prop_assert_eq!(&chosen, &slow_choice(&tables, deeds, &case, &found));
        for (column, theme) in chosen.iter().enumerate().filter_map(|(at, theme)| Some((at, theme.as_ref()?))) {
            let amount = |place: usize| case.amount(place, column);
            let speaks_for_it = |&place: &usize| theme.kind == Kind::Repeat || amount(place) > 0.0;
            prop_assert!(theme.places.iter().all(|&place| ratings[place] >= 3.0) && theme.places.first().is_none_or(speaks_for_it));
            let largest = (0..history.len()).map(amount).fold(0.0, f64::max);
            let cited: f64 = theme.places.iter().map(|&place| amount(place).max(0.0)).sum();
            if matches!(theme.kind, Kind::Fact | Kind::People | Kind::Item) {
                prop_assert!(totals[column] > 0.0 && cited >= FAIR * largest - 1e-9);
            }
        }
        for (column, account) in found.into_iter().enumerate() {
            for theme in for_the_analyst(&tables, &case, column, account).iter().filter(|theme| theme.kind != Kind::Repeat) {
                prop_assert!(theme.places.iter().all(|&place| (ratings[place] < 3.0) == (theme.kind == Kind::RatedLow)));
            }
        }
    }
}
