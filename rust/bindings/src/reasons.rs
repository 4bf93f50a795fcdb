//! Counts of items chosen together, and the reasons for whole batches of lists.

use std::collections::HashMap;

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use whyrec_core::cooccurrence;
use whyrec_core::matrix::ranges;
use whyrec_core::reasons::choice::{Deeds, choose};
use whyrec_core::reasons::sentences::{Key, Name, Phrase, Sentence, Template, Words};
use whyrec_core::reasons::themes::{Account, accounts, for_the_analyst};
use whyrec_core::reasons::{About, Case, Events, Group, Kind, Tables, Theme};

use crate::arrays::{
    Csr, Lists, Rows, Vector, ensure, ensure_shapes, kept, kept_sparse, to_arrays,
};
use crate::run::run;

#[pyfunction]
#[expect(clippy::too_many_arguments)]
fn cooccurrences<'py>(
    py: Python<'py>,
    groups: Csr,
    holders: Csr,
    owners: PyReadonlyArray1<i32>,
    least: u32,
    k: usize,
    threads: usize,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Lists<'py>, Vector<'py, u32>)> {
    let (groups, holders, owners) = (groups.view()?, holders.view()?, owners.as_slice()?);
    ensure_shapes(groups.rows() == owners.len() && holders.columns() == owners.len())?;
    ensure_shapes(groups.columns() == holders.rows())?;
    let (lists, people) = run(py, threads, progress, |job| {
        cooccurrence::cooccurrences(job, (groups, holders), owners, least, k)
    })?;
    Ok((to_arrays(py, lists), people.into_pyarray(py)))
}

const KINDS: &[(Kind, &str)] = &[
    (Kind::Edition, "edition"),
    (Kind::Unlike, "unlike"),
    (Kind::History, "history"),
    (Kind::RatedLow, "rated_low"),
    (Kind::Fact, "fact"),
    (Kind::People, "people"),
    (Kind::Item, "item"),
    (Kind::Repeat, "repeat"),
    (Kind::Popular, "popular"),
    (Kind::Selling, "selling"),
    (Kind::Neighbors, "neighbors"),
    (Kind::Concept, "concept"),
    (Kind::Trait, "trait"),
    (Kind::Rule, "rule"),
];
/// The kinds of theme that a caller may bring. They need no more than their own fields to be told.
const GROUP_KINDS: &[(Kind, &str)] = KINDS.split_at(10).1;
const SUBJECTS: &[(About, &str)] = &[
    (About::Person, "person"),
    (About::Item, "item"),
    (About::Basket, "basket"),
];
/// Lists that one thread takes at a time.
const BAND: usize = 64;

fn named<T: Copy>(table: &[(T, &str)], wanted: &str) -> PyResult<T> {
    let found = table.iter().find(|each| each.1 == wanted);
    (found.map(|each| each.0))
        .ok_or_else(|| PyValueError::new_err(format!("there is no {wanted:?}")))
}

fn name_of(kind: Kind) -> &'static str {
    (KINDS.iter().find(|each| each.0 == kind)).map_or("", |each| each.1)
}

type Array<'py, T> = PyReadonlyArray1<'py, T>;
/// (pieces, capitalized)
type GivenTemplate = (Vec<(String, Option<String>)>, bool);
/// (column, amount, and its theme if it has one: kind, places, counts, fact)
type GivenGroup = (
    usize,
    f64,
    Option<(String, Vec<usize>, Vec<u32>, Option<i32>)>,
);
/// (kind, share, places, counts, fact, text)
type Told = (&'static str, f64, Vec<usize>, Vec<u32>, Option<i32>, String);
type Accounted = (Vec<Told>, Option<Told>, bool);

#[derive(FromPyObject)]
struct GivenTables<'py> {
    facts: Bound<'py, PyTuple>,
    worth: Bound<'py, PyAny>,
    worth_by_facts: Bound<'py, PyAny>,
    citable: Bound<'py, PyAny>,
    reads_well: Bound<'py, PyAny>,
    works: Bound<'py, PyAny>,
    popular_among: Bound<'py, PyAny>,
    low_below: f64,
    namesakes: Bound<'py, PyAny>,
    families: Bound<'py, PyAny>,
    links: Bound<'py, PyTuple>,
    fans: Bound<'py, PyAny>,
    recent: Bound<'py, PyAny>,
    many_fans: u32,
    by_order: bool,
    like_from: f64,
    usual: usize,
    cart: usize,
    purchase: usize,
}

#[derive(FromPyObject)]
struct GivenWords {
    templates: HashMap<String, GivenTemplate>,
    titles: Vec<String>,
    phrases: HashMap<usize, (String, String, Option<String>, bool)>,
    verbs: Vec<String>,
    rated: String,
    chose: String,
    conjunction: String,
    thousands: String,
    numbers: Vec<String>,
    months: [String; 12],
    top: Option<f64>,
    now: Option<f64>,
}

impl GivenWords {
    fn words(mut self, facts: usize) -> PyResult<Words> {
        let mut templates = Vec::new();
        for (_, key) in Key::ALL {
            let lacking = || PyValueError::new_err(format!("the template {key:?} is missing"));
            let (given, capitalized) = self.templates.remove(*key).ok_or_else(lacking)?;
            let mut pieces = Vec::new();
            for (text, name) in given {
                pieces.push((text, name.map(|name| named(Name::ALL, &name)).transpose()?));
            }
            templates.push(Template {
                pieces,
                capitalized,
            });
        }
        let (mut phrase_places, mut phrases) = (vec![None; facts], Vec::new());
        for (fact, (one, many, line, is_series)) in self.phrases {
            ensure(fact < facts, "an index is out of range")?;
            phrase_places[fact] = Some(phrases.len() as u32);
            phrases.push(Phrase {
                one,
                many,
                line,
                is_series,
            });
        }
        Ok(Words {
            templates,
            titles: self.titles,
            phrase_places,
            phrases,
            verbs: self.verbs,
            rated: self.rated,
            chose: self.chose,
            and: self.conjunction,
            thousands: self.thousands,
            numbers: self.numbers,
            months: self.months,
            top: self.top,
            now: self.now,
        })
    }
}

/// (offsets, kinds, weights, times)
#[derive(FromPyObject)]
struct GivenEvents<'py>(
    Array<'py, i64>,
    Array<'py, i8>,
    Array<'py, f64>,
    Array<'py, f64>,
);

impl GivenEvents<'_> {
    fn view(&self, entries: usize) -> PyResult<Events<'_>> {
        let events = Events {
            offsets: self.0.as_slice()?,
            kinds: self.1.as_slice()?,
            weights: self.2.as_slice()?,
            times: self.3.as_slice()?,
        };
        let (offsets, size) = (events.offsets, events.kinds.len());
        ensure_shapes(offsets.len() == entries + 1)?;
        ensure_shapes(events.weights.len() == size && events.times.len() == size)?;
        let inside = offsets[0] >= 0 && offsets.is_sorted() && offsets[entries] <= size as i64;
        ensure(inside, "the events are malformed").map(|()| events)
    }
}

/// (histories, ratings, events, the lists' lengths, candidates, totals, amounts, about, by_facts, min_people)
type Fields<'py> = (
    Rows<'py>,
    Option<Array<'py, f64>>,
    Option<GivenEvents<'py>>,
    Array<'py, i64>,
    Array<'py, i32>,
    Array<'py, f64>,
    Array<'py, f64>,
    String,
    bool,
    f64,
);

/// Histories, each with its list. The lists and their amounts lie end to end.
#[derive(FromPyObject)]
struct Batch<'py>(Fields<'py>);

impl Batch<'_> {
    fn cases(&self, items: usize) -> PyResult<Vec<Case<'_>>> {
        let (rows, ratings, events, lengths, candidates, totals, amounts, about, by_facts, least) =
            &self.0;
        let (histories, entries) = (rows.view(items)?, rows.1.as_slice()?.len());
        let ratings = ratings.as_ref().map(Array::as_slice).transpose()?;
        let events = events.as_ref().map(|each| each.view(entries)).transpose()?;
        let (lengths, about) = (lengths.as_slice()?, named(SUBJECTS, about)?);
        let (mut candidates, mut totals) = (candidates.as_slice()?, totals.as_slice()?);
        let mut amounts = amounts.as_slice()?;
        ensure_shapes(lengths.len() == histories.rows())?;
        ensure_shapes(ratings.is_none_or(|ratings| ratings.len() == entries))?;
        let inside = candidates.iter().all(|&item| (item as usize) < items);
        ensure(inside, "an index is out of range")?;
        let too_short = || PyValueError::new_err("the arrays' shapes disagree");
        let mut cases = Vec::with_capacity(lengths.len());
        for (row, &length) in lengths.iter().enumerate() {
            let (span, length) = (histories.span(row), length as usize);
            cases.push(Case {
                history: histories.row(row),
                ratings: ratings.map(|ratings| &ratings[span.clone()]),
                events: events.map(|events| Events {
                    offsets: &events.offsets[span.start..=span.end],
                    ..events
                }),
                candidates: candidates.split_off(..length).ok_or_else(too_short)?,
                totals: totals.split_off(..length).ok_or_else(too_short)?,
                amounts: (amounts.split_off(..length * span.len())).ok_or_else(too_short)?,
                groups: &[],
                about,
                by_facts: *by_facts,
                min_people: least.ceil().max(1.0) as u32,
            });
        }
        ensure_shapes(candidates.is_empty() && totals.is_empty() && amounts.is_empty())?;
        Ok(cases)
    }
}

fn group((column, amount, theme): GivenGroup, case: &Case) -> PyResult<Group> {
    let theme = theme.map(|(kind, places, counts, fact)| -> PyResult<Theme> {
        let inside = places.iter().all(|&place| place < case.history.len());
        ensure(inside, "an index is out of range")?;
        Ok(Theme {
            counts,
            fact,
            ..Theme::new(named(GROUP_KINDS, &kind)?, 0.0, places)
        })
    });
    Ok(Group {
        column,
        amount,
        theme: theme.transpose()?,
    })
}

/// One model's reasons, in one wording.
#[pyclass(frozen, module = "whyrec._core")]
struct Narrator {
    tables: Tables<'static>,
    words: Words,
    deeds: Deeds,
    /// What stands in a list's columns for each item, and for each fact.
    labels: (Py<PyList>, Py<PyList>),
    _arrays: Vec<Py<PyAny>>,
}

impl Narrator {
    fn sentence<'a>(&'a self, case: &'a Case, theme: &'a Theme) -> Sentence<'a> {
        Sentence {
            tables: &self.tables,
            words: &self.words,
            deeds: self.deeds,
            case,
            theme,
        }
    }

    fn text(&self, case: &Case, theme: &Theme) -> String {
        self.sentence(case, theme).text()
    }

    fn told(&self, case: &Case, theme: Theme) -> Told {
        let (kind, text) = (name_of(theme.kind), self.text(case, &theme));
        (
            kind,
            theme.share,
            theme.places,
            theme.counts,
            theme.fact,
            text,
        )
    }

    /// For each candidate: its sentence, the items that it cites, and its fact.
    fn shorts_of(&self, case: &Case, again: f64) -> Vec<(String, Vec<i32>, Option<i32>)> {
        let all = accounts(&self.tables, case);
        let short = |theme: Option<Theme>| match theme {
            None => (self.words.nothing(case.about), Vec::new(), None),
            Some(theme) => {
                let cited = theme.places.iter().map(|&place| case.history[place]);
                (self.text(case, &theme), cited.collect(), theme.fact)
            }
        };
        let chosen = choose(&self.tables, self.deeds, case, &all, again);
        chosen.into_iter().map(short).collect()
    }

    /// For each candidate, all its themes in one text, each with its share.
    fn lines_of(&self, case: &Case) -> Vec<String> {
        let line = |theme: &Theme| match theme.share {
            ..0.005 => format!("{} (under 1%)", self.text(case, theme)),
            share => format!("{} ({:.0}%)", self.text(case, theme), 100.0 * share),
        };
        let joined = |(column, account): (usize, Account)| {
            let is_outweighed = account.balance.is_outweighed(case);
            let themes = for_the_analyst(&self.tables, case, column, account);
            if is_outweighed {
                self.text(case, &Theme::new(Kind::Unlike, 0.0, Vec::new()))
            } else if themes.is_empty() {
                self.words.nothing(case.about)
            } else {
                Vec::from_iter(themes.iter().map(line)).join(" ")
            }
        };
        let all = accounts(&self.tables, case);
        all.into_iter().enumerate().map(joined).collect()
    }

    /// What `work` gives for each case of the batch, end to end.
    fn each<R: Send>(
        &self,
        py: Python,
        batch: &Batch,
        threads: usize,
        work: impl Fn(&Case) -> Vec<R> + Sync,
    ) -> PyResult<Vec<R>> {
        let cases = batch.cases(self.words.titles.len())?;
        let bands = run(py, threads, None, |job| {
            job.map(ranges(cases.len(), BAND), |band| {
                Vec::from_iter(cases[band].iter().flat_map(&work))
            })
        })?;
        Ok(bands.into_iter().flatten().collect())
    }
}

#[pymethods]
impl Narrator {
    #[new]
    fn new(
        given: GivenTables,
        words: GivenWords,
        labels: (Py<PyList>, Py<PyList>),
    ) -> PyResult<Self> {
        // SAFETY: `self` holds the arrays, and the immutable tuples that hold the others.
        let tables = unsafe {
            Tables {
                facts: kept_sparse(&given.facts)?,
                worth: kept(&given.worth)?,
                worth_by_facts: kept(&given.worth_by_facts)?,
                citable: kept(&given.citable)?,
                reads_well: kept(&given.reads_well)?,
                works: kept(&given.works)?,
                popular_among: kept(&given.popular_among)?,
                low_below: given.low_below,
                namesakes: kept(&given.namesakes)?,
                families: kept(&given.families)?,
                links: kept_sparse(&given.links)?,
                fans: kept(&given.fans)?,
                recent: kept(&given.recent)?,
                many_fans: given.many_fans,
                by_order: given.by_order,
            }
        };
        let arrays = [
            given.facts.into_any(),
            given.worth,
            given.worth_by_facts,
            given.citable,
            given.reads_well,
            given.works,
            given.popular_among,
            given.namesakes,
            given.families,
            given.links.into_any(),
            given.fans,
            given.recent,
        ];
        let (items, facts) = (words.titles.len(), tables.facts.columns());
        let rows = [tables.facts.rows(), tables.links.rows()];
        let numbers = [tables.namesakes.len(), tables.families.len()];
        let marks = [tables.citable.len(), tables.reads_well.len()];
        let kin = [tables.works.len(), tables.popular_among.len()];
        ensure_shapes([rows, numbers, marks, kin] == [[items; 2]; 4])?;
        ensure_shapes([tables.worth.len(), tables.worth_by_facts.len()] == [facts; 2])?;
        let inside = tables
            .families
            .iter()
            .all(|&first| (first as usize) < items);
        ensure(inside, "an index is out of range")?;
        Ok(Self {
            tables,
            words: words.words(facts)?,
            deeds: Deeds {
                like_from: given.like_from,
                usual: given.usual,
                cart: given.cart,
                purchase: given.purchase,
            },
            labels,
            _arrays: arrays.map(Bound::unbind).into(),
        })
    }

    /// The columns reason, reason_items and reason_facts.
    fn shorts<'py>(
        &self,
        py: Python<'py>,
        batch: Batch,
        again: f64,
        threads: usize,
    ) -> PyResult<[Bound<'py, PyList>; 3]> {
        let shorts = self.each(py, &batch, threads, |case| self.shorts_of(case, again))?;
        let labeled = |labels: &Py<PyList>, numbers: &[i32]| {
            let label = |&number: &i32| labels.bind(py).get_item(number as usize);
            PyList::new(py, numbers.iter().map(label).collect::<PyResult<Vec<_>>>()?)
        };
        let [texts, items, facts] = [(); 3].map(|()| PyList::empty(py));
        for (text, cited, fact) in shorts {
            texts.append(text)?;
            items.append(labeled(&self.labels.0, &cited)?)?;
            facts.append(labeled(&self.labels.1, fact.as_slice())?)?;
        }
        Ok([texts, items, facts])
    }

    /// The column reason, for the analyst.
    fn lines(&self, py: Python, batch: Batch, threads: usize) -> PyResult<Vec<String>> {
        self.each(py, &batch, threads, |case| self.lines_of(case))
    }

    /// For each candidate of a batch of one list: its themes, the one that the customer is told,
    /// and whether it is outweighed.
    fn account(
        &self,
        batch: Batch,
        groups: Vec<GivenGroup>,
        again: f64,
    ) -> PyResult<Vec<Accounted>> {
        let [case] = batch.cases(self.words.titles.len())?[..] else {
            return Err(PyValueError::new_err("there must be one history"));
        };
        let groups = groups.into_iter().map(|each| group(each, &case));
        let mut groups = groups.collect::<PyResult<Vec<_>>>()?;
        groups.sort_by_key(|group| group.column);
        let case = Case {
            groups: &groups,
            ..case
        };
        let all = accounts(&self.tables, &case);
        let chosen = choose(&self.tables, self.deeds, &case, &all, again);
        let told = |theme| self.told(&case, theme);
        let both = |(column, (account, short)): (usize, (Account, Option<Theme>))| {
            let is_outweighed = account.balance.is_outweighed(&case);
            let themes = for_the_analyst(&self.tables, &case, column, account);
            (
                themes.into_iter().map(told).collect(),
                short.map(told),
                is_outweighed,
            )
        };
        Ok(all.into_iter().zip(chosen).enumerate().map(both).collect())
    }

    /// The verb for what the one history of a batch did with each of its items.
    fn verbs(&self, batch: Batch) -> PyResult<Vec<String>> {
        let cases = batch.cases(self.words.titles.len())?;
        let verb = |case: &Case, place| {
            let theme = Theme::new(Kind::Item, 0.0, vec![place]);
            self.sentence(case, &theme).verb().to_owned()
        };
        let verbs = |case: &Case| Vec::from_iter((0..case.history.len()).map(|at| verb(case, at)));
        Ok(cases.iter().flat_map(verbs).collect())
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Narrator>()?;
    module.add_function(wrap_pyfunction!(cooccurrences, module)?)
}
