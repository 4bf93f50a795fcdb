//! What a set of events amounts to: duplicates are dropped, undoings cancel, and the lines of a basket merge.
//!
//! Each pair of person and item is settled alone, from its events in one total order. So the order in which
//! events are given changes nothing.

use std::cmp::Ordering;

/// The basket of an event that names none.
pub const NO_BASKET: i64 = 0;

/// Less than this share of a quantity is what rounding left of it.
const RESIDUE: f64 = 1e-9;

/// What settling needs to know of a kind of event.
#[derive(Clone, Debug, Default)]
pub struct Kind {
    /// The kinds that it takes back.
    pub undoes: Vec<usize>,
    /// Whether it takes back only its own quantity, and not all that came before it.
    pub by_quantity: bool,
    /// Whether two reports of it with one basket are one event, whatever their times.
    pub once_per_basket: bool,
    pub hides: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Event {
    /// Its place in the caller's table.
    pub index: usize,
    pub kind: usize,
    pub time: f64,
    /// When it takes effect, which for an undoing may be a little after its time.
    pub due: f64,
    pub basket: i64,
    pub quantity: f64,
    /// It is NaN where there is none.
    pub rating: f64,
    pub weight: f64,
}

/// What one pair's events amount to. It is reused from pair to pair, so that settling allocates little.
#[derive(Debug, Default)]
pub struct Pair {
    /// The events without exact duplicates, in the order in which they take effect.
    pub distinct: Vec<Event>,
    /// What is left of each event's quantity. Of an undoing, that is what found nothing to cancel.
    pub left: Vec<f64>,
    /// One event for each kind and basket that still stands, by time, with the quantities of its lines summed.
    pub standing: Vec<Event>,
    /// The event that gives the pair its rating: the latest rated one that stands.
    pub rated: Option<Event>,
    pub hidden: bool,
    stacks: Vec<Vec<usize>>,
    /// The events of orders, by kind and basket.
    places: Vec<usize>,
}

impl Event {
    /// Events without a basket are one basket for each moment.
    fn group(&self) -> (usize, i64, u64) {
        let moment = match self.basket {
            NO_BASKET => self.time.to_bits(),
            _ => 0,
        };
        (self.kind, self.basket, moment)
    }

    /// A missing rating is the lowest.
    fn stars(&self) -> f64 {
        self.rating.max(f64::NEG_INFINITY)
    }

    /// At one moment, as where times are only days, an undoing comes last.
    fn order(&self, other: &Self, kinds: &[Kind]) -> Ordering {
        let undoes = |event: &Self| !kinds[event.kind].undoes.is_empty();
        (self.due.total_cmp(&other.due))
            .then_with(|| undoes(self).cmp(&undoes(other)))
            .then_with(|| (self.kind, self.basket).cmp(&(other.kind, other.basket)))
            .then_with(|| self.quantity.total_cmp(&other.quantity))
            .then_with(|| self.stars().total_cmp(&other.stars()))
            .then_with(|| self.weight.total_cmp(&other.weight))
    }
}

impl Pair {
    pub fn settle(&mut self, events: impl Iterator<Item = Event>, kinds: &[Kind]) {
        self.distinct.clear();
        self.distinct.extend(events);
        self.distinct.sort_by(|a, b| a.order(b, kinds));
        self.distinct.dedup_by(|a, b| a.order(b, kinds).is_eq());
        self.left.clear();
        self.left.extend(self.distinct.iter().map(|e| e.quantity));
        self.places.clear();
        if self.distinct.len() > 1 {
            self.drop_copies_of_one_moment();
            self.drop_second_reports(kinds);
        }
        self.cancel(kinds);
        self.merge(kinds);
    }

    /// A line that differs from the next only in rating or weight is a copy of it. So is one that lacks
    /// a basket, where another of its kind and moment has one.
    fn drop_copies_of_one_moment(&mut self) {
        let mut start = 0;
        let together = |a: &Event, b: &Event| a.due == b.due && a.kind == b.kind;
        for moment in self.distinct.chunk_by(together) {
            let named = moment.iter().any(|event| event.basket != NO_BASKET);
            for (at, event) in moment.iter().enumerate() {
                let same =
                    |next: &Event| (next.basket, next.quantity) == (event.basket, event.quantity);
                if moment.get(at + 1).is_some_and(same) || (named && event.basket == NO_BASKET) {
                    self.left[start + at] = 0.0;
                }
            }
            start += moment.len();
        }
    }

    /// Of an order that was reported at several times, the fullest report counts, and of equal ones the first.
    fn drop_second_reports(&mut self, kinds: &[Kind]) {
        let (events, left) = (&self.distinct, &mut self.left);
        let is_order =
            |&at: &usize| kinds[events[at].kind].once_per_basket && events[at].basket != NO_BASKET;
        self.places.extend((0..events.len()).filter(is_order));
        self.places.sort_by_key(|&at| events[at].group());
        for order in (self.places).chunk_by(|&a, &b| events[a].group() == events[b].group()) {
            let mut fullest = (0.0, events[order[0]].time);
            for report in order.chunk_by(|&a, &b| events[a].time == events[b].time) {
                let total: f64 = report.iter().map(|&at| left[at]).sum();
                if total > fullest.0 {
                    fullest = (total, events[report[0]].time);
                }
            }
            for &at in order.iter().filter(|&&at| events[at].time != fullest.1) {
                left[at] = 0.0;
            }
        }
    }

    /// Each kind's events lie on a stack, and an undoing takes from the tops. So the time is linear.
    fn cancel(&mut self, kinds: &[Kind]) {
        self.hidden = false;
        let acts = |kind: &Kind| kind.hides || !kind.undoes.is_empty();
        if !self.distinct.iter().any(|event| acts(&kinds[event.kind])) {
            return;
        }
        self.stacks.resize(kinds.len(), Vec::new());
        self.stacks.iter_mut().for_each(Vec::clear);
        let mut last_hiding = None;
        for at in 0..self.distinct.len() {
            let kind = self.distinct[at].kind;
            if self.left[at] > 0.0 {
                self.take_from_its_order(at, &kinds[kind]);
                self.take_back(at, &kinds[kind]);
                self.stacks[kind].push(at);
                last_hiding = kinds[kind].hides.then_some(at).or(last_hiding);
            }
        }
        // A like after a dislike brings the item back.
        self.hidden = last_hiding.is_some_and(|hiding| {
            let renewed = |&kind: &usize| self.stacks[kind].last().is_some_and(|&at| at > hiding);
            !kinds[self.distinct[hiding].kind].undoes.iter().any(renewed)
        });
    }

    /// A return that has its purchase's basket is about that purchase, and not about a later one.
    fn take_from_its_order(&mut self, undoing: usize, kind: &Kind) {
        let (events, left) = (&self.distinct, &mut self.left);
        let residue = RESIDUE * left[undoing];
        for &undone in kind.undoes.iter().filter(|_| kind.by_quantity) {
            let order = (undone, events[undoing].basket, 0);
            let first = (self.places).partition_point(|&at| events[at].group() < order);
            let lines = self.places[first..].iter();
            for &at in lines.take_while(|&&at| events[at].group() == order && at < undoing) {
                let taken = left[at].min(left[undoing]);
                for each in [at, undoing] {
                    left[each] -= taken;
                    if left[each] <= residue {
                        left[each] = 0.0;
                    }
                }
            }
        }
    }

    fn take_back(&mut self, undoing: usize, kind: &Kind) {
        let (stacks, left) = (&mut self.stacks, &mut self.left);
        let residue = RESIDUE * left[undoing];
        while let Some(&done) = kind.undoes.iter().filter_map(|&k| stacks[k].last()).max() {
            let taken = match kind.by_quantity {
                true => left[done].min(left[undoing]),
                false => left[done],
            };
            left[done] -= taken;
            left[undoing] -= taken;
            if left[done] <= residue {
                left[done] = 0.0;
                stacks[self.distinct[done].kind].pop();
            }
            if left[undoing] <= residue {
                left[undoing] = 0.0;
                if kind.by_quantity {
                    break;
                }
            }
        }
    }

    fn merge(&mut self, kinds: &[Kind]) {
        self.standing.clear();
        for (event, &quantity) in self.distinct.iter().zip(&self.left) {
            if quantity > 0.0 && event.weight > 0.0 && kinds[event.kind].undoes.is_empty() {
                self.standing.push(Event { quantity, ..*event });
            }
        }
        let rated = self.standing.iter().filter(|event| !event.rating.is_nan());
        let later = |a: &&Event, b: &&Event| {
            a.time
                .total_cmp(&b.time)
                .then(a.rating.total_cmp(&b.rating))
        };
        self.rated = rated.max_by(later).copied();
        if self.standing.len() > 1 {
            self.standing.sort_by_key(Event::group);
            self.standing.dedup_by(|line, first| {
                let same = line.group() == first.group();
                first.quantity += if same { line.quantity } else { 0.0 };
                same
            });
            self.standing.sort_by(|a, b| a.order(b, kinds));
        }
    }

    /// Whether the events that stand are all that there were, so that they need no ledger.
    pub fn is_plain(&self) -> bool {
        let rating_is_clear = self.rated.is_none() || self.distinct.len() == 1;
        self.standing.len() == self.distinct.len() && rating_is_clear && !self.hidden
    }
}

/// The places of a table's rows, by person and then by item. A counting sort leaves only short sorts to do.
pub fn by_pair(rows: &[i32], items: &[i32], people: usize) -> Vec<u32> {
    let mut ends = vec![0usize; people + 1];
    rows.iter().for_each(|&row| ends[row as usize + 1] += 1);
    (0..people).for_each(|row| ends[row + 1] += ends[row]);
    let mut keys = vec![0u64; rows.len()];
    for (at, (&row, &item)) in rows.iter().zip(items).enumerate() {
        keys[ends[row as usize]] = (item as u64) << 32 | at as u64;
        ends[row as usize] += 1;
    }
    let mut start = 0;
    for &end in &ends[..people] {
        keys[start..end].sort_unstable();
        start = end;
    }
    keys.into_iter().map(|key| key as u32).collect()
}
