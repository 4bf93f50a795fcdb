//! A theme in words. A template only has its names filled in, and what is filled in is never read again.

use std::fmt::Write;

use super::choice::{Deed, Deeds};
use super::themes::WORTH_TELLING;
use super::{About, Case, Kind, Tables, Theme};

/// From this share of an item's fans, their whole number is worth saying.
const MANY: f64 = 0.5;
/// The longest name of a series, in bytes, that a sentence says beside a title that has it too.
const SHORT_NAME: usize = 16;
/// A title with so many bytes more than its line's name only adds a number, a size or a color.
const LITTLE_MORE: usize = 6;
const DAY: f64 = 86_400.0;
/// A month that lies further back needs its year.
const NEARLY_A_YEAR: f64 = 330.0 * DAY;
/// Later times are places in an order, or mistakes.
const LAST_DATE: f64 = 2e11;

macro_rules! named {
    ($name:ident { $($variant:ident = $text:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($variant,)* }

        impl $name {
            pub const ALL: &[(Self, &str)] = &[$((Self::$variant, $text),)*];
        }
    };
}

named!(Key {
    FactOne = "fact_one",
    FactMany = "fact_many",
    FactUnnamed = "fact_unnamed",
    Edition = "edition",
    LineFirst = "line_first",
    LineMany = "line_many",
    Because = "because",
    BecauseMany = "because_many",
    People = "people",
    Rated = "rated",
    PeopleSome = "people_some",
    PeopleMany = "people_many",
    Baskets = "baskets",
    BasketsMany = "baskets_many",
    Twice = "twice",
    Times = "times",
    RepeatOne = "repeat_one",
    RepeatOneDated = "repeat_one_dated",
    RepeatMany = "repeat_many",
    RepeatManyDated = "repeat_many_dated",
    InCart = "in_cart",
    InCartAlike = "in_cart_alike",
    Concept = "concept",
    Neighbors = "neighbors",
    Popular = "popular",
    PopularTop = "popular_top",
    PopularAmong = "popular_among",
    Selling = "selling",
    Asked = "asked",
    Featured = "featured",
    RatedLow = "rated_low",
    Unlike = "unlike",
    History = "history",
    None = "none",
    ItemFact = "item_fact",
    ItemLineFirst = "item_line_first",
    ItemPeople = "item_people",
    ItemPeopleSome = "item_people_some",
    ItemBaskets = "item_baskets",
    ItemSimilar = "item_similar",
    ItemTogether = "item_together",
    ItemEdition = "item_edition",
    ItemFactUnnamed = "item_fact_unnamed",
    ItemPeopleUnnamed = "item_people_unnamed",
    ItemBasketsUnnamed = "item_baskets_unnamed",
    ItemNone = "item_none",
});

named!(Name {
    Did = "did",
    Item = "item",
    Items = "items",
    Count = "count",
    Counts = "counts",
    Total = "total",
    Phrase = "phrase",
    Phrases = "phrases",
    Rating = "rating",
    Top = "top",
    Times = "times",
    Month = "month",
});

#[derive(Clone, Default)]
pub struct Template {
    /// Text, and the name that follows it.
    pub pieces: Vec<(String, Option<Name>)>,
    /// Whether its first letter comes from a word that needs a capital there.
    pub capitalized: bool,
}

/// A fact as a noun phrase for one item and for several.
#[derive(Clone, Default)]
pub struct Phrase {
    pub one: String,
    pub many: String,
    /// The name of the series or the range that it is, if it is one.
    pub line: Option<String>,
    pub is_series: bool,
}

pub struct Words {
    /// In the order of `Key::ALL`.
    pub templates: Vec<Template>,
    /// One that may not be printed even on its own page is empty.
    pub titles: Vec<String>,
    /// For each fact, its place among the phrases if it may be named.
    pub phrase_places: Vec<Option<u32>>,
    pub phrases: Vec<Phrase>,
    /// For each kind of event.
    pub verbs: Vec<String>,
    pub rated: String,
    /// The verb that is true of anything that someone did.
    pub chose: String,
    pub and: String,
    pub thousands: String,
    pub numbers: Vec<String>,
    pub months: [String; 12],
    /// The highest rating, if the scale is a usual one.
    pub top: Option<f64>,
    pub now: Option<f64>,
}

/// One theme of one case.
pub struct Sentence<'a> {
    pub tables: &'a Tables<'a>,
    pub words: &'a Words,
    pub deeds: Deeds,
    pub case: &'a Case<'a>,
    pub theme: &'a Theme,
}

impl Words {
    fn phrase(&self, fact: Option<i32>) -> Option<&Phrase> {
        let place = (*self.phrase_places.get(fact? as usize)?)?;
        self.phrases.get(place as usize)
    }

    fn number(&self, out: &mut String, count: usize) {
        if count >= 1000 {
            self.number(out, count / 1000);
            write!(out, "{}{:03}", self.thousands, count % 1000).ok();
        } else {
            write!(out, "{count}").ok();
        }
    }

    fn spelled(&self, out: &mut String, count: usize) {
        match self.numbers.get(count.wrapping_sub(1)) {
            Some(word) => out.push_str(word),
            None => self.number(out, count),
        }
    }

    fn listing<T>(&self, out: &mut String, all: &[T], write: impl Fn(&mut String, &T)) {
        for (at, each) in all.iter().enumerate() {
            if at > 0 && at + 1 == all.len() {
                write!(out, " {} ", self.and).ok();
            } else if at > 0 {
                out.push_str(", ");
            }
            write(out, each);
        }
    }

    fn render(&self, key: Key, fill: impl Fn(&mut String, Name)) -> String {
        let (template, mut out) = (&self.templates[key as usize], String::with_capacity(128));
        let mut is_after_name = false;
        for (text, name) in &template.pieces {
            // A title's own mark ends the sentence, as in "Monsters, Inc."
            let is_ended = is_after_name && out.ends_with(['.', '?', '!', '…']);
            if !(is_ended && text == "." && name.is_none()) {
                out.push_str(text);
            }
            name.inspect(|&name| fill(&mut out, name));
            is_after_name = name.is_some();
        }
        if let Some(first) = out.chars().next().filter(|_| template.capitalized) {
            out.replace_range(..first.len_utf8(), &first.to_uppercase().to_string());
        }
        out
    }

    /// The sentence for a candidate of which nothing can be said.
    pub fn nothing(&self, about: About) -> String {
        let key = if about == About::Person {
            Key::None
        } else {
            Key::ItemNone
        };
        self.render(key, |_, _| ())
    }
}

impl Sentence<'_> {
    pub fn text(&self) -> String {
        (self.words).render(self.key(), |out, name| self.fill(out, name))
    }

    fn title(&self, place: usize) -> &str {
        &self.words.titles[self.case.history[place] as usize]
    }

    fn lead_fans(&self) -> Option<u32> {
        let lead = *self.theme.places.first()?;
        Some(self.tables.fans(self.case.history[lead]))
    }

    fn lead_rating(&self) -> Option<f64> {
        let rating = self.case.ratings?[*self.theme.places.first()?];
        (rating <= self.words.top?).then_some(rating)
    }

    pub fn key(&self) -> Key {
        let key = self.key_with_names();
        let Some(&place) = self.theme.places.first() else {
            return key;
        };
        let lead = self.case.history[place] as usize;
        if self.tables.reads_well[lead] {
            return key;
        }
        let is_on_a_page = self.case.is_on_a_page();
        match key {
            Key::FactOne | Key::LineFirst => Key::FactUnnamed,
            Key::FactMany => Key::LineMany,
            Key::ItemFact | Key::ItemLineFirst => Key::ItemFactUnnamed,
            Key::ItemPeople | Key::ItemPeopleSome if is_on_a_page => Key::ItemPeopleUnnamed,
            Key::ItemBaskets if is_on_a_page => Key::ItemBasketsUnnamed,
            Key::ItemSimilar | Key::ItemTogether if self.title(place).is_empty() => Key::ItemNone,
            _ => key,
        }
    }

    fn key_with_names(&self) -> Key {
        let (theme, about) = (self.theme, self.case.about);
        match theme.kind {
            Kind::Edition if about == About::Person => Key::Edition,
            Kind::Edition => Key::ItemEdition,
            Kind::RatedLow => Key::RatedLow,
            Kind::Unlike => Key::Unlike,
            Kind::History => Key::History,
            Kind::Fact => self.fact_key(),
            Kind::People => self.people_key(),
            Kind::Item if about == About::Item => Key::ItemSimilar,
            Kind::Item if about == About::Basket => Key::ItemTogether,
            Kind::Item if theme.places.len() > 1 => Key::BecauseMany,
            Kind::Item => Key::Because,
            Kind::Repeat if theme.places.len() > 1 => Key::InCartAlike,
            Kind::Repeat
                if self.deeds.at(self.case, theme.places[0]) == Deed::Kind(self.deeds.cart) =>
            {
                Key::InCart
            }
            Kind::Repeat => match self.occasions() {
                (0 | 1, None) => Key::RepeatOne,
                (0 | 1, Some(_)) => Key::RepeatOneDated,
                (_, None) => Key::RepeatMany,
                (_, Some(_)) => Key::RepeatManyDated,
            },
            Kind::Popular | Kind::Selling => self.popular_key(),
            Kind::Neighbors => Key::Neighbors,
            Kind::Concept => Key::Concept,
            Kind::Trait => Key::None,
            Kind::Rule if self.words.phrase(theme.fact).is_some() => Key::Asked,
            Kind::Rule => Key::Featured,
        }
    }

    fn popular_key(&self) -> Key {
        let count = self.theme.counts[0];
        match self.theme.kind {
            Kind::Selling => Key::Selling,
            _ if self.theme.fact.is_some() => Key::PopularAmong,
            _ if (self.tables.many_fans..WORTH_TELLING).contains(&count) => Key::PopularTop,
            _ => Key::Popular,
        }
    }

    fn fact_key(&self) -> Key {
        let (places, phrase) = (&self.theme.places, self.words.phrase(self.theme.fact));
        let is_series = phrase.is_some_and(|phrase| phrase.is_series);
        // "Portal 2, another Portal game" would say the name twice, and little else.
        let title = self.title(places[0]);
        let bare = title.strip_prefix("The ").unwrap_or(title);
        let is_said = |line: &str| {
            (is_series && line.len() > SHORT_NAME) || bare.len() <= line.len() + LITTLE_MORE
        };
        let is_said = (phrase.and_then(|phrase| phrase.line.as_deref())).is_some_and(is_said);
        match (self.case.about, places.len()) {
            (About::Person, 1) if is_said && is_series => Key::LineFirst,
            (About::Person, 1) if is_said => Key::FactUnnamed,
            (About::Person, 1) => Key::FactOne,
            (About::Person, _) if is_series || is_said => Key::LineMany,
            (About::Person, _) => Key::FactMany,
            _ if is_said && is_series => Key::ItemLineFirst,
            _ if is_said => Key::ItemFactUnnamed,
            _ => Key::ItemFact,
        }
    }

    fn people_key(&self) -> Key {
        let (theme, by_order) = (self.theme, self.tables.by_order);
        let are_many = theme.counts[0] >= WORTH_TELLING
            && f64::from(theme.counts[0]) >= MANY * f64::from(self.lead_fans().unwrap_or(0));
        let is_one_of_them =
            self.deeds.at(self.case, theme.places[0]) == Deed::Kind(self.deeds.usual);
        match (self.case.about, theme.places.len()) {
            (About::Person, 1) if by_order => Key::Baskets,
            (About::Person, 1) if !is_one_of_them => Key::Because,
            (About::Person, 1) if !are_many => Key::PeopleSome,
            (About::Person, 1) if self.lead_rating().is_some() => Key::Rated,
            (About::Person, 1) => Key::People,
            (About::Person, _) if by_order => Key::BasketsMany,
            (About::Person, _) => Key::PeopleMany,
            // What is bought with an item is no answer to what is like it.
            (About::Item, _) if by_order => Key::ItemSimilar,
            _ if by_order => Key::ItemBaskets,
            _ if are_many => Key::ItemPeople,
            _ => Key::ItemPeopleSome,
        }
    }

    /// How often the person did with the leading item what the verb says, and the date when they last did.
    fn occasions(&self) -> (usize, Option<f64>) {
        let (Some(events), Some(&place)) = (self.case.events, self.theme.places.first()) else {
            return (0, None);
        };
        let deed = self.deeds.at(self.case, place);
        let own = (events.of(place)).filter(|&at| Deed::Kind(events.kinds[at] as usize) == deed);
        let last = own.clone().next_back().map(|at| events.times[at]);
        let is_date = |time: &f64| self.words.now.is_some() && 0.0 < *time && *time < LAST_DATE;
        (own.count(), last.filter(is_date))
    }

    pub fn verb(&self) -> &str {
        let (words, case, places) = (self.words, self.case, &self.theme.places[..]);
        let is_repeat = self.theme.kind == Kind::Repeat;
        let places = if is_repeat { &places[..1] } else { places };
        let mut deeds = places.iter().map(|&place| self.deeds.at(case, place));
        let first = deeds.next();
        let is_rated = |&place: &usize| case.ratings.is_some_and(|all| !all[place].is_nan());
        match first {
            // The others of a concept are counted whatever they thought of its items.
            _ if self.theme.kind == Kind::Concept => &words.chose,
            Some(Deed::Kind(kind)) if deeds.all(|deed| Some(deed) == first) => {
                words.verbs.get(kind).unwrap_or(&words.chose)
            }
            Some(_) if places.iter().all(is_rated) => &words.rated,
            _ => &words.chose,
        }
    }

    /// A name that the theme has no value for stays empty.
    fn fill(&self, out: &mut String, name: Name) {
        let (words, theme) = (self.words, self.theme);
        let (phrase, counts) = (words.phrase(theme.fact), &theme.counts[..]);
        let lead = &theme.places[..theme.places.len().min(1)];
        let write_title = |out: &mut String, place: &usize| out.push_str(self.title(*place));
        let write_count = |out: &mut String, count: &u32| words.number(out, *count as usize);
        let is_one = theme.places.len() == 1 || self.case.about != About::Person;
        match name {
            Name::Did => out.push_str(self.verb()),
            Name::Item => words.listing(out, lead, write_title),
            Name::Items => words.listing(out, &theme.places, write_title),
            Name::Count if self.key() == Key::InCartAlike => {
                words.spelled(out, theme.places.len() - 1)
            }
            Name::Count if theme.kind == Kind::Repeat => words.spelled(out, self.occasions().0),
            Name::Count if counts.is_empty() => words.spelled(out, theme.places.len()),
            Name::Count => write_count(out, &counts[0]),
            Name::Counts => words.listing(out, counts, write_count),
            Name::Total => words.listing(out, self.lead_fans().as_slice(), write_count),
            Name::Phrase if is_one => out.extend(phrase.map(|phrase| &phrase.one[..])),
            Name::Phrase | Name::Phrases => out.extend(phrase.map(|phrase| &phrase.many[..])),
            Name::Rating => {
                out.extend(self.lead_rating().map(|rating| (rating as f32).to_string()))
            }
            Name::Top => out.extend(words.top.map(|top| top.to_string())),
            Name::Times => {
                let count = self.occasions().0;
                let key = if count == 2 { Key::Twice } else { Key::Times };
                out.push_str(&words.render(key, |out, _| words.spelled(out, count)));
            }
            Name::Month => {
                if let (Some(time), Some(now)) = (self.occasions().1, words.now) {
                    let (year, month) = year_and_month(time);
                    out.push_str(&words.months[month]);
                    if now - time > NEARLY_A_YEAR {
                        write!(out, " {year}").ok();
                    }
                }
            }
        }
    }
}

/// Of a Unix time from 1970 on, in UTC. January is 0.
pub fn year_and_month(time: f64) -> (u32, usize) {
    let (mut days, mut year) = ((time / DAY) as u32, 1970u32);
    loop {
        let is_leap =
            year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let lengths = [
            31,
            28 + u32::from(is_leap),
            31,
            30,
            31,
            30,
            31,
            31,
            30,
            31,
            30,
            31,
        ];
        for (month, length) in lengths.into_iter().enumerate() {
            if days < length {
                return (year, month);
            }
            days -= length;
        }
        year += 1;
    }
}
