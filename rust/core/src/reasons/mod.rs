//! From the parts of a list's scores to themes, and from themes to sentences.
//!
//! What may be said of a catalog is worked out once for each model, in `Tables` and `Words`.

pub mod choice;
pub mod greedy_cover;
pub mod sentences;
pub mod themes;

use crate::matrix::Sparse;

/// The most themes of a candidate, and the most items of a theme that names no fact.
pub const MOST: usize = 3;

/// What may be said. All indices rise within their rows.
pub struct Tables<'a> {
    /// Items by the facts that may be named.
    pub facts: Sparse<'a>,
    /// What a share of the score is worth when this fact names it, where an item's title is worth 1.
    pub worth: &'a [f32],
    /// The same, for a score that comes from facts alone.
    pub worth_by_facts: &'a [f32],
    /// Which items a reason may name.
    pub citable: &'a [bool],
    /// Which of their names read well. A sentence does without any other where it can.
    pub reads_well: &'a [bool],
    /// Items with the same number here are editions of one work.
    pub works: &'a [i32],
    /// For each item, a fact among whose items it is one of the most popular, or -1.
    pub popular_among: &'a [i32],
    /// The items with a rating below this have a theme of their own, and are in no other.
    pub low_below: f64,
    /// Items with the same number here read alike, so one is no reason for the other.
    pub namesakes: &'a [i32],
    /// The first item of each item's family, under which its people are counted.
    pub families: &'a [i32],
    /// Sources by candidates: how many people had both, where that is well beyond chance.
    pub links: Sparse<'a>,
    /// How many people had each rated item. Items beyond these are new.
    pub fans: &'a [u32],
    /// How many had it lately. This is empty without dates.
    pub recent: &'a [u32],
    /// From this many fans, an item is among the most popular.
    pub many_fans: u32,
    /// Whether the people of a link had both items in one order.
    pub by_order: bool,
}

/// The events behind each item of a history. Each item has at least one, and their times rise.
#[derive(Clone, Copy)]
pub struct Events<'a> {
    /// One more than there are items. They point into the other fields.
    pub offsets: &'a [i64],
    pub kinds: &'a [i8],
    pub weights: &'a [f64],
    pub times: &'a [f64],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum About {
    Person,
    /// The "history" is one item, and the list has items like it.
    Item,
    Basket,
}

/// One history and its list.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub history: &'a [i32],
    pub ratings: Option<&'a [f64]>,
    pub events: Option<Events<'a>>,
    pub candidates: &'a [i32],
    /// History by candidates.
    pub amounts: &'a [f64],
    /// For each candidate, its amounts and its popularity together.
    pub totals: &'a [f64],
    /// Parts that come from neither, in the order of their columns.
    pub groups: &'a [Group],
    pub about: About,
    /// Whether the scores come from facts alone.
    pub by_facts: bool,
    pub min_people: u32,
}

/// A part of one candidate's score that the caller has put a name to, or found no name for.
#[derive(Clone, Debug)]
pub struct Group {
    pub column: usize,
    pub amount: f64,
    pub theme: Option<Theme>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Its item is another edition of the candidate. This and the next two are only ever short reasons.
    Edition,
    /// What speaks against the candidate weighs about as much as what speaks for it.
    Unlike,
    /// The score comes from items that may not be cited.
    History,
    /// The person rated its items low. It is never a short reason.
    RatedLow,
    /// Its items share a fact with the candidate.
    Fact,
    /// Many people had each of its items and the candidate.
    People,
    /// Its items speak for the candidate, and nothing more can be said.
    Item,
    /// Its first item is the candidate itself. Any others are like it, and were bought.
    Repeat,
    Popular,
    Selling,
    Neighbors,
    Concept,
    /// People with one of the person's attributes, or in their context, choose it more. The caller has the sentence.
    Trait,
    /// A rule moved the candidate up. With a fact, it was the person who asked for more of that.
    Rule,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Theme {
    pub kind: Kind,
    /// Of all that speaks for the candidate.
    pub share: f64,
    /// Places in the history, the largest amount first.
    pub places: Vec<usize>,
    pub counts: Vec<u32>,
    /// A fact's number, or the caller's own for a concept or a trait.
    pub fact: Option<i32>,
}

impl Theme {
    pub fn new(kind: Kind, share: f64, places: Vec<usize>) -> Self {
        Self {
            kind,
            share,
            places,
            counts: Vec::new(),
            fact: None,
        }
    }
}

impl Case<'_> {
    pub fn amount(&self, place: usize, column: usize) -> f64 {
        self.amounts[place * self.candidates.len() + column]
    }

    /// The candidate's own place in the history, if it has one.
    pub fn own_place(&self, column: usize) -> Option<usize> {
        self.history.binary_search(&self.candidates[column]).ok()
    }

    /// Whether the list is about one item, which the customer has before them.
    pub fn is_on_a_page(&self) -> bool {
        self.about != About::Person && self.history.len() == 1
    }

    pub fn groups_of(&self, column: usize) -> &[Group] {
        let start = self.groups.partition_point(|group| group.column < column);
        let end = self.groups.partition_point(|group| group.column <= column);
        &self.groups[start..end]
    }
}

impl Tables<'_> {
    pub fn worth(&self, case: &Case, column: usize, fact: i32) -> f64 {
        let is_new = case.candidates[column] as usize >= self.fans.len();
        let table = if case.by_facts || is_new {
            self.worth_by_facts
        } else {
            self.worth
        };
        table[fact as usize].into()
    }

    pub fn is_low(&self, case: &Case, place: usize) -> bool {
        case.ratings.is_some_and(|all| all[place] < self.low_below)
    }

    /// The number that this item of the history shares with its namesakes, if it may be a reason.
    ///
    /// On its own page, an item that may not be named can still be spoken of.
    pub fn cited_as(&self, case: &Case, place: usize) -> Option<i32> {
        let source = case.history[place] as usize;
        let is_open = self.citable[source] || case.is_on_a_page();
        (is_open && !self.is_low(case, place)).then(|| self.namesakes[source])
    }

    /// Whether it may be a reason for that candidate.
    pub fn may_cite(&self, case: &Case, place: usize, column: usize) -> bool {
        let own = self.namesakes[case.candidates[column] as usize];
        self.cited_as(case, place).is_some_and(|name| name != own)
    }

    /// Of the item's whole family.
    pub fn fans(&self, item: i32) -> u32 {
        let first = self.families[item as usize] as usize;
        self.fans.get(first).copied().unwrap_or(0)
    }
}
