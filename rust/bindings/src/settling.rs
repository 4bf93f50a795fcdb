//! A table of events, settled pair by pair.

use numpy::{Element, IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use whyrec_core::settling::{Event, Kind, NO_BASKET, Pair, by_pair};

use crate::arrays::{Vector, ensure, ensure_shapes};

/// A column that is None has one value for all rows.
type Column<'py, T> = Option<PyReadonlyArray1<'py, T>>;

#[derive(FromPyObject)]
struct Table<'py> {
    rows: PyReadonlyArray1<'py, i32>,
    items: PyReadonlyArray1<'py, i32>,
    kinds: PyReadonlyArray1<'py, i8>,
    times: Column<'py, f64>,
    dues: Column<'py, f64>,
    baskets: Column<'py, i64>,
    quantities: Column<'py, f64>,
    ratings: Column<'py, f64>,
    weights: Column<'py, f64>,
}

#[pyclass(frozen, module = "whyrec._core")]
struct Kinds(Vec<Kind>);

#[pymethods]
impl Kinds {
    /// For each kind, the fields of `Kind` in order.
    #[new]
    fn new(rows: Vec<(Vec<usize>, bool, bool, bool)>) -> PyResult<Self> {
        let inside = rows.iter().flat_map(|row| &row.0).all(|&k| k < rows.len());
        ensure(inside, "an index is out of range")?;
        let kind = |(undoes, by_quantity, once_per_basket, hides)| Kind {
            undoes,
            by_quantity,
            once_per_basket,
            hides,
        };
        Ok(Self(rows.into_iter().map(kind).collect()))
    }
}

/// The fields of `Settled` in domain/settling.py.
#[derive(Default)]
struct Settled {
    standing: Vec<i64>,
    quantities: Vec<f64>,
    ends: Vec<i64>,
    deciding: Vec<i64>,
    disputed: Vec<i64>,
    left: Vec<f64>,
    hidden: Vec<i64>,
}

type Indices<'py> = Vector<'py, i64>;
type Amounts<'py> = Vector<'py, f64>;
type Arrays<'py> = (
    Indices<'py>,
    Amounts<'py>,
    Indices<'py>,
    Indices<'py>,
    Indices<'py>,
    Amounts<'py>,
    Indices<'py>,
);

impl Settled {
    fn add(&mut self, pair: &Pair, disputed: bool) {
        let index = |event: &Event| event.index as i64;
        if let Some(last) = pair.standing.last() {
            self.standing.extend(pair.standing.iter().map(index));
            (self.quantities).extend(pair.standing.iter().map(|event| event.quantity));
            self.ends.push(self.standing.len() as i64);
            self.deciding.push(index(&pair.rated.unwrap_or(*last)));
        }
        if disputed {
            self.disputed.extend(pair.distinct.iter().map(index));
            self.left.extend(&pair.left);
        }
        if pair.hidden {
            self.hidden.push(index(&pair.distinct[0]));
        }
    }
}

fn column<'a, T: Element>(column: &'a Column<T>, length: usize) -> PyResult<Option<&'a [T]>> {
    let values = column.as_ref().map(|each| each.as_slice()).transpose()?;
    ensure_shapes(values.is_none_or(|values| values.len() == length))?;
    Ok(values)
}

/// A pair is also disputed if one of its events is `marked` or, with `single`, if it has several.
#[pyfunction]
fn settle<'py>(
    py: Python<'py>,
    table: Table<'py>,
    rules: &Kinds,
    marked: Column<'py, bool>,
    single: bool,
) -> PyResult<Arrays<'py>> {
    let (rows, items) = (table.rows.as_slice()?, table.items.as_slice()?);
    let (kinds, length) = (table.kinds.as_slice()?, rows.len());
    ensure_shapes(items.len() == length && kinds.len() == length)?;
    let known = kinds.iter().all(|&kind| (kind as usize) < rules.0.len());
    let inside = rows.iter().chain(items).all(|&number| number >= 0);
    let sound = known && inside && u32::try_from(length).is_ok();
    ensure(sound, "an index is out of range")?;
    let (times, dues) = (column(&table.times, length)?, column(&table.dues, length)?);
    let (baskets, marked) = (column(&table.baskets, length)?, column(&marked, length)?);
    let quantities = column(&table.quantities, length)?;
    let ratings = column(&table.ratings, length)?;
    let weights = column(&table.weights, length)?;

    let event = |index: usize| {
        let cell = |column: Option<&[f64]>, blank| column.map_or(blank, |values| values[index]);
        Event {
            index,
            kind: kinds[index] as usize,
            time: cell(times, 0.0),
            due: cell(dues.or(times), 0.0),
            basket: baskets.map_or(NO_BASKET, |values| values[index]),
            quantity: cell(quantities, 1.0),
            rating: cell(ratings, f64::NAN),
            weight: cell(weights, 1.0),
        }
    };
    let found = py.detach(|| {
        let people = rows.iter().max().map_or(0, |&last| last as usize + 1);
        let (mut pair, mut found) = (Pair::default(), Settled::default());
        let key = |&at: &u32| (rows[at as usize], items[at as usize]);
        found.ends.push(0);
        for places in by_pair(rows, items, people).chunk_by(|a, b| key(a) == key(b)) {
            pair.settle(places.iter().map(|&at| event(at as usize)), &rules.0);
            let is_marked = marked.is_some_and(|m| places.iter().any(|&at| m[at as usize]));
            let several = single && pair.distinct.len() > 1;
            found.add(&pair, is_marked || several || !pair.is_plain());
        }
        found
    });
    Ok((
        found.standing.into_pyarray(py),
        found.quantities.into_pyarray(py),
        found.ends.into_pyarray(py),
        found.deciding.into_pyarray(py),
        found.disputed.into_pyarray(py),
        found.left.into_pyarray(py),
        found.hidden.into_pyarray(py),
    ))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Kinds>()?;
    module.add_function(wrap_pyfunction!(settle, module)?)
}
