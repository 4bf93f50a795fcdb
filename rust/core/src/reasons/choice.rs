//! What a person did with each item, and the one theme of each candidate that they are told.

use super::themes::{Account, WORTH_TELLING, of_items, popular};
use super::{About, Case, Events, Kind, Tables, Theme};

// A theme's appeal is its share of the score times one of these. A fact's worth multiplies it further.
const FACT: f64 = 2.0;
const LINKED: f64 = 1.2;
const PLAIN: f64 = 0.8;
const POPULAR: f64 = 0.2;
/// In a basket, "often bought with" beats a shared category, and not a shared line.
const ORDERED: f64 = 9.0;
/// Having had the item itself is always told.
const REPEAT: f64 = f64::INFINITY;
/// What is left of the appeal where the sentence needs a name that reads badly.
const CLUMSY: f64 = 0.3;

/// A reason gives at least this part of what the strongest item gives. Popularity gives this part of the whole.
pub const FAIR: f64 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deed {
    /// An event of this kind.
    Kind(usize),
    /// A rating below a like, which is a reason only for want of any other.
    BelowLike,
}

/// How to tell what someone did.
#[derive(Clone, Copy)]
pub struct Deeds {
    /// Negative infinity where every row is a like.
    pub like_from: f64,
    /// The kind that a row stands for where there are no events.
    pub usual: usize,
    pub cart: usize,
    pub purchase: usize,
}

impl Events<'_> {
    pub fn of(&self, place: usize) -> std::ops::Range<usize> {
        self.offsets[place] as usize..self.offsets[place + 1] as usize
    }
}

impl Deeds {
    /// Of several events, the weightiest counts, and of those the latest.
    pub fn at(&self, case: &Case, place: usize) -> Deed {
        if case.ratings.is_some_and(|all| all[place] < self.like_from) {
            return Deed::BelowLike;
        }
        let weightiest = |events: Events| {
            let by_weight =
                |a: &usize, b: &usize| events.weights[*a].total_cmp(&events.weights[*b]);
            Some(events.kinds[events.of(place).max_by(by_weight)?] as usize)
        };
        Deed::Kind(case.events.and_then(weightiest).unwrap_or(self.usual))
    }
}

/// What makes a reason a repetition of an earlier one in the list.
#[derive(Clone, Copy, PartialEq)]
enum Topic {
    Repeat,
    Fact(Option<i32>),
    Item(usize),
    Other(Kind, Option<usize>, Option<u32>),
}

fn topic(theme: &Theme) -> Topic {
    let (place, count) = (theme.places.first().copied(), theme.counts.first().copied());
    match theme.kind {
        Kind::Repeat => Topic::Repeat,
        Kind::Fact | Kind::Rule => Topic::Fact(theme.fact),
        Kind::People | Kind::Item => Topic::Item(theme.places[0]),
        kind => Topic::Other(kind, place, count),
    }
}

/// Whether a rule, more than the person's own history, put the candidate where it is.
pub fn is_promoted(themes: &[Theme]) -> bool {
    let rules = themes.iter().filter(|theme| theme.kind == Kind::Rule);
    rules.map(|theme| theme.share).sum::<f64>() > 0.5
}

/// The worthiest fact that an item of the history shares with the candidate, and its worth.
fn shared_fact(tables: &Tables, case: &Case, column: usize, place: usize) -> Option<(i32, f64)> {
    let theirs = tables.facts.indices(case.history[place] as usize);
    let own = tables
        .facts
        .indices(case.candidates[column] as usize)
        .iter();
    own.filter(|fact| theirs.binary_search(fact).is_ok())
        .map(|&fact| (fact, tables.worth(case, column, fact)))
        .filter(|&(_, worth)| worth > 0.0)
        .max_by(|a, b| a.1.total_cmp(&b.1))
}

/// All that a customer could be told of one candidate, each with its appeal.
pub fn options(
    tables: &Tables,
    deeds: Deeds,
    case: &Case,
    column: usize,
    Account { themes, balance }: &Account,
) -> Vec<(f64, Theme)> {
    let is_liked = |place: &usize| deeds.at(case, *place) != Deed::BelowLike;
    let mut options = Vec::new();
    if let Some(place) = case.own_place(column).filter(is_liked) {
        let mut places = vec![place];
        let alike = themes
            .iter()
            .find(|theme| theme.kind != Kind::Repeat && !theme.places.is_empty());
        if let Some(alike) = alike.filter(|_| deeds.at(case, place) == Deed::Kind(deeds.cart)) {
            let is_bought = |at: &&usize| deeds.at(case, **at) == Deed::Kind(deeds.purchase);
            places.extend(alike.places.iter().filter(is_bought));
        }
        options.push((REPEAT, Theme::new(Kind::Repeat, 0.0, places)));
    }
    let is_outweighed = balance.is_outweighed(case);
    for theme in (themes.iter()).filter(|theme| !is_outweighed || theme.kind == Kind::Rule) {
        let sum = |places: &[usize]| {
            places
                .iter()
                .map(|&at| case.amount(at, column))
                .sum::<f64>()
        };
        let share_of = |places: &[usize]| theme.share * sum(places) / sum(&theme.places);
        match (theme.kind, theme.fact) {
            (Kind::Fact, Some(fact)) => {
                // One verb must fit all the items that the sentence counts.
                let Some(lead) = theme.places.iter().copied().find(is_liked) else {
                    continue;
                };
                let (deed, mut told) = (deeds.at(case, lead), theme.clone());
                told.places.retain(|&place| deeds.at(case, place) == deed);
                told.share = share_of(&told.places);
                if case.about == About::Basket && tables.by_order {
                    let linked = of_items(tables, case, column, share_of(&[lead]), vec![lead]);
                    options.extend(
                        (linked.kind == Kind::People).then_some((ORDERED * linked.share, linked)),
                    );
                }
                options.push((FACT * told.share * tables.worth(case, column, fact), told));
            }
            (Kind::People | Kind::Item, _) => {
                // A fact that is no match for three items together may still be worth telling of the first.
                let lead = theme.places[0];
                if let Some((fact, worth)) =
                    shared_fact(tables, case, column, lead).filter(|_| is_liked(&lead))
                {
                    let told = Theme {
                        fact: Some(fact),
                        ..Theme::new(Kind::Fact, share_of(&[lead]), vec![lead])
                    };
                    options.push((FACT * told.share * worth, told));
                }
                for place in theme.places.iter().copied().filter(is_liked) {
                    let told = of_items(tables, case, column, share_of(&[place]), vec![place]);
                    let appeal = if told.kind == Kind::People {
                        LINKED
                    } else {
                        PLAIN
                    };
                    let reads_well = tables.reads_well[case.history[place] as usize];
                    let appeal = if reads_well { appeal } else { CLUMSY * appeal };
                    options.push((appeal * told.share, told));
                }
            }
            (Kind::Popular | Kind::Selling, _) if theme.share >= FAIR => {
                options.push((POPULAR * theme.share, theme.clone()))
            }
            (Kind::Neighbors | Kind::Concept | Kind::Trait, _) => {
                options.push((theme.share, theme.clone()))
            }
            (Kind::Rule, Some(_)) => options.push((FACT * theme.share, theme.clone())),
            _ => {}
        }
    }
    let least = FAIR * balance.largest / balance.whole;
    options.retain(|(_, theme)| {
        theme.share >= least || matches!(theme.kind, Kind::Repeat | Kind::Rule)
    });
    // "Because" would be false of what a rule put there. Statements about the person stay true.
    if is_promoted(themes) {
        options.retain(|(_, theme)| theme.kind != Kind::Item);
    }
    options
}

/// For want of a theme to tell: the item that adds the most, a liked one if any will do, or else what is true.
pub fn last_resort(
    tables: &Tables,
    deeds: Deeds,
    case: &Case,
    column: usize,
    Account { themes, balance }: &Account,
) -> Option<Theme> {
    let bare = |kind| Some(Theme::new(kind, 0.0, Vec::new()));
    if is_promoted(themes) {
        return bare(Kind::Rule);
    }
    if balance.is_outweighed(case) {
        return bare(Kind::Unlike);
    }
    let amount = |place: usize| case.amount(place, column);
    let is_liked = |place: usize| deeds.at(case, place) != Deed::BelowLike;
    let lead = (0..case.history.len())
        .filter(|&place| amount(place) > FAIR * balance.largest)
        .filter(|&place| tables.may_cite(case, place, column))
        .min_by(|&a, &b| (is_liked(b).cmp(&is_liked(a))).then(amount(b).total_cmp(&amount(a))));
    match lead {
        Some(place) => Some(of_items(tables, case, column, 0.0, vec![place])),
        None if case.about != About::Person => None,
        None if balance.of_history > (1.0 - FAIR) * balance.whole => bare(Kind::History),
        None => popular(tables, case, column, 0.0),
    }
}

/// A sentence that counts a person's items with a fact counts them all. Those that add nothing come last.
pub fn completed(
    tables: &Tables,
    deeds: Deeds,
    case: &Case,
    column: usize,
    mut theme: Theme,
) -> Theme {
    if let (Kind::Fact, Some(fact), About::Person) = (theme.kind, theme.fact, case.about) {
        let deed = deeds.at(case, theme.places[0]);
        let mut is_told = vec![false; case.history.len()];
        theme.places.iter().for_each(|&place| is_told[place] = true);
        let belongs = |&place: &usize| {
            !is_told[place]
                && tables
                    .facts
                    .indices(case.history[place] as usize)
                    .contains(&fact)
                && tables.may_cite(case, place, column)
                && deeds.at(case, place) == deed
        };
        theme.places.extend((0..case.history.len()).filter(belongs));
    }
    theme
}

/// Says more of a theme where the catalog allows: among what it is popular, or that it is an edition.
pub fn sharpened(tables: &Tables, case: &Case, column: usize, mut theme: Theme) -> Theme {
    let item = case.candidates[column] as usize;
    let is_edition =
        |place: usize| tables.works[case.history[place] as usize] == tables.works[item];
    match (theme.kind, &theme.places[..]) {
        (Kind::Popular, _) if theme.counts[0] < WORTH_TELLING => {
            theme.fact = Some(tables.popular_among[item]).filter(|&fact| fact >= 0);
        }
        (Kind::Fact | Kind::People | Kind::Item, &[place]) if is_edition(place) => {
            theme.kind = Kind::Edition;
        }
        _ => {}
    }
    theme
}

/// One theme for each candidate. Each time that the list gives a reason, its appeal is multiplied by `again`.
pub fn choose(
    tables: &Tables,
    deeds: Deeds,
    case: &Case,
    accounts: &[Account],
    again: f64,
) -> Vec<Option<Theme>> {
    let mut given: Vec<(Topic, f64)> = Vec::new();
    let choose_one = |(column, account): (usize, &Account)| {
        let place_of = |theme: &Theme| given.iter().position(|each| each.0 == topic(theme));
        let claim = |(appeal, theme): (f64, Theme)| {
            let at = place_of(&theme);
            (appeal * at.map_or(1.0, |at| given[at].1), at, theme)
        };
        let claims = options(tables, deeds, case, column, account)
            .into_iter()
            .map(claim);
        let Some((_, at, theme)) = claims.min_by(|a, b| b.0.total_cmp(&a.0)) else {
            return last_resort(tables, deeds, case, column, account);
        };
        let wear = if theme.kind == Kind::Repeat {
            1.0
        } else {
            again
        };
        match at {
            Some(at) => given[at].1 *= wear,
            None => given.push((topic(&theme), wear)),
        }
        Some(completed(tables, deeds, case, column, theme))
    };
    let chosen = accounts.iter().enumerate().map(choose_one).enumerate();
    chosen
        .map(|(column, theme)| Some(sharpened(tables, case, column, theme?)))
        .collect()
}
