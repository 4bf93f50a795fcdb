//! The few groups of parts that say the most of each candidate's score.

use super::greedy_cover::{Block, cover};
use super::{About, Case, Kind, MOST, Tables, Theme};

/// A theme with less than this part of the largest one's share is not worth a row.
pub const FAINT: f64 = 0.05;

/// For each candidate, at most three themes, the largest first.
pub fn themes(tables: &Tables, case: &Case) -> Vec<Vec<Theme>> {
    let covers = cover(tables, case).into_iter().enumerate();
    covers
        .map(|(column, blocks)| themes_of(tables, case, column, blocks))
        .collect()
}

fn themes_of(tables: &Tables, case: &Case, column: usize, blocks: Vec<Block>) -> Vec<Theme> {
    let (mut sum, mut positive) = (0.0, 0.0);
    for amount in (0..case.history.len()).map(|place| case.amount(place, column)) {
        sum += amount;
        positive += amount.max(0.0);
    }
    let popularity = (case.totals[column] - sum).max(0.0);
    let groups = case.groups_of(column);
    let whole = positive + popularity + groups.iter().map(|group| group.amount).sum::<f64>();

    let mut themes = Vec::with_capacity(2 * MOST);
    for block in blocks {
        let share = block.amount / whole;
        themes.push(match block.fact {
            None => of_items(tables, case, column, share, block.places),
            fact => Theme {
                fact,
                ..Theme::new(Kind::Fact, share, block.places)
            },
        });
    }
    for group in groups {
        let share = group.amount / whole;
        themes.extend((group.theme.clone()).map(|theme| Theme { share, ..theme }));
    }
    // What is less than this is left over from rounding.
    if popularity > 1e-5 * whole {
        themes.extend(popular(tables, case, column, popularity / whole));
    }
    let by_share = |a: &Theme, b: &Theme| b.share.total_cmp(&a.share);
    themes.sort_by(by_share);
    // Having had the item itself is always told, however little it adds.
    let own = case.own_place(column);
    let repeat = own.filter(|&place| case.amount(place, column) > 0.0);
    themes.truncate(MOST - usize::from(repeat.is_some()));
    if let Some(place) = repeat {
        let share = case.amount(place, column) / whole;
        themes.insert(0, Theme::new(Kind::Repeat, share, vec![place]));
        themes.sort_by(by_share);
    }
    let least = FAINT * themes.first().map_or(0.0, |theme| theme.share);
    themes.retain(|theme| theme.share >= least || theme.kind == Kind::Repeat);
    themes
}

/// Someone who has the candidate is one of those who are counted, and is no other person.
fn least_people(case: &Case, column: usize) -> u32 {
    (case.min_people).saturating_add(case.own_place(column).is_some().into())
}

/// A theme of these items: with their counts of people if each has a link, and else a plain one.
pub fn of_items(
    tables: &Tables,
    case: &Case,
    column: usize,
    share: f64,
    places: Vec<usize>,
) -> Theme {
    let family = |item: i32| tables.families[item as usize] as usize;
    let (item, least) = (family(case.candidates[column]), least_people(case, column));
    let count = |&place: &usize| {
        let count = tables.links.cell(family(case.history[place]), item) as u32;
        (count >= least).then_some(count)
    };
    match places.iter().map(count).collect() {
        Some(counts) => Theme {
            counts,
            ..Theme::new(Kind::People, share, places)
        },
        None => Theme::new(Kind::Item, share, places),
    }
}

/// How many people chose the candidate, if they are enough. That is no answer about another item.
pub fn popular(tables: &Tables, case: &Case, column: usize, share: f64) -> Option<Theme> {
    let (item, least) = (case.candidates[column], least_people(case, column));
    let recent = tables.recent.get(item as usize).copied().unwrap_or(0);
    let options = [(Kind::Selling, recent), (Kind::Popular, tables.fans(item))];
    let (kind, count) = options.into_iter().find(|&(_, count)| count >= least)?;
    (case.about == About::Person).then(|| Theme {
        counts: vec![count],
        ..Theme::new(kind, share, Vec::new())
    })
}
