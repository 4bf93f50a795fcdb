//! The few groups of parts that say the most of each candidate's score.

use super::greedy_cover::{Block, cover};
use super::{About, Case, Kind, MOST, Tables, Theme};

/// A theme with less than this part of the largest one's share is not worth a row.
pub const FAINT: f64 = 0.05;

/// A smaller number of people looks like chance, whether or not it is.
pub const WORTH_TELLING: u32 = 20;
/// A score with less than this part of what speaks for it left over is noise.
const LEFT_OVER: f64 = 0.1;

/// The sums of one candidate's parts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Balance {
    /// All that speaks for it.
    pub whole: f64,
    pub against: f64,
    /// What the history's items give of the whole, and the most that one of them gives.
    pub of_history: f64,
    pub largest: f64,
    pub popularity: f64,
}

impl Balance {
    pub fn of(case: &Case, column: usize) -> Self {
        let (mut sum, mut of_history, mut largest) = (0.0, 0.0, 0.0);
        for amount in (0..case.history.len()).map(|place| case.amount(place, column)) {
            sum += amount;
            of_history += amount.max(0.0);
            largest = amount.max(largest);
        }
        let bias = case.totals[column] - sum;
        let groups = case.groups_of(column).iter().map(|group| group.amount);
        Self {
            whole: of_history + bias.max(0.0) + groups.sum::<f64>(),
            against: of_history - sum + (-bias).max(0.0),
            of_history,
            largest,
            popularity: bias.max(0.0),
        }
    }

    /// Whether nothing in a person's history is a reason for the candidate, since as much speaks against it.
    pub fn is_outweighed(&self, case: &Case) -> bool {
        let has_history = case.about == About::Person && !case.history.is_empty();
        has_history && self.against > (1.0 - LEFT_OVER) * self.whole
    }
}

/// What there is to say of one candidate.
#[derive(Clone, Debug, PartialEq)]
pub struct Account {
    /// At most three, the largest first.
    pub themes: Vec<Theme>,
    pub balance: Balance,
}

pub fn accounts(tables: &Tables, case: &Case) -> Vec<Account> {
    let account = |(column, blocks)| {
        let balance = Balance::of(case, column);
        let themes = themes_of(tables, case, column, blocks, balance);
        Account { themes, balance }
    };
    let covers = cover(tables, case).into_iter().enumerate();
    covers.map(account).collect()
}

fn themes_of(
    tables: &Tables,
    case: &Case,
    column: usize,
    blocks: Vec<Block>,
    balance: Balance,
) -> Vec<Theme> {
    let (whole, popularity) = (balance.whole, balance.popularity);
    let groups = case.groups_of(column);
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
    let own = case.own_place(column);
    if let Some(place) = own.filter(|&place| case.amount(place, column) > 0.0) {
        let share = case.amount(place, column) / whole;
        themes.insert(0, Theme::new(Kind::Repeat, share, vec![place]));
    }
    largest(themes)
}

/// Having had the item itself is always told, however little it adds.
fn largest(mut themes: Vec<Theme>) -> Vec<Theme> {
    themes.sort_by(|a, b| b.share.total_cmp(&a.share));
    let is_repeat = |theme: &Theme| theme.kind == Kind::Repeat;
    let least = FAINT * themes.first().map_or(0.0, |theme| theme.share);
    let (room, mut others) = (MOST - usize::from(themes.iter().any(is_repeat)), 0);
    themes.retain(|theme| {
        others += usize::from(!is_repeat(theme));
        is_repeat(theme) || (others <= room && theme.share >= least)
    });
    themes
}

/// A model may take any rating as interest. The analyst is told what low ones add, where a customer is not.
pub fn for_the_analyst(
    tables: &Tables,
    case: &Case,
    column: usize,
    account: Account,
) -> Vec<Theme> {
    let amount = |place: usize| case.amount(place, column);
    let adds = |&place: &usize| {
        let item = case.history[place];
        let is_other = item != case.candidates[column] && tables.citable[item as usize];
        is_other && tables.is_low(case, place) && amount(place) > 0.0
    };
    let mut places = Vec::from_iter((0..case.history.len()).filter(adds));
    places.sort_by(|&a, &b| amount(b).total_cmp(&amount(a)));
    places.truncate(MOST);
    let share = places.iter().map(|&place| amount(place)).sum::<f64>() / account.balance.whole;
    let mut themes = account.themes;
    themes.extend((share > 0.0).then(|| Theme::new(Kind::RatedLow, share, places)));
    largest(themes)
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
    let (kind, count) = if recent >= least.max(WORTH_TELLING) {
        (Kind::Selling, recent)
    } else {
        (Kind::Popular, tables.fans(item))
    };
    (case.about == About::Person && count >= least).then(|| Theme {
        counts: vec![count],
        ..Theme::new(kind, share, Vec::new())
    })
}
