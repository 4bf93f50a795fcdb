//! The rules by which a list is chosen from its candidates.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use whyrec_core::matrix::Sparse;
use whyrec_core::selection::{Apart, Cap, Diversity, Row, Rules, select_all};

use crate::arrays::{Csr, Lists, ensure, ensure_shapes, to_arrays};
use crate::run::run;

/// (lengths, items, scores)
#[derive(FromPyObject)]
struct GivenLists<'py>(
    PyReadonlyArray1<'py, i64>,
    PyReadonlyArray1<'py, i32>,
    PyReadonlyArray1<'py, f64>,
);

impl GivenLists<'_> {
    fn rows(&self) -> PyResult<Vec<Row<'_>>> {
        let mut rest = (self.1.as_slice()?, self.2.as_slice()?);
        ensure_shapes(rest.0.len() == rest.1.len())?;
        let mut rows = Vec::new();
        for &length in self.0.as_slice()? {
            let length = length as usize;
            ensure_shapes(length <= rest.0.len())?;
            rows.push((&rest.0[..length], &rest.1[..length]));
            rest = (&rest.0[length..], &rest.1[length..]);
        }
        Ok(rows)
    }
}

type Bits<'py> = PyReadonlyArray1<'py, u64>;

/// (caps as groups and most, what items have and shun, vectors with a strength and a pool, pins as item and rank)
#[derive(FromPyObject)]
struct GivenRules<'py>(
    Vec<(Csr<'py>, u32)>,
    Option<(Bits<'py>, Bits<'py>)>,
    Option<(Csr<'py>, f64, usize)>,
    Vec<(i32, usize)>,
);

impl GivenRules<'_> {
    /// Only the rows of these items are checked, since no other is read.
    fn view<'a>(&'a self, items: &[i32]) -> PyResult<Rules<'a>> {
        let mut rules = Rules::default();
        for (groups, most) in &self.0 {
            let (groups, most): (Sparse, _) = (groups.rows(items)?, *most);
            rules.caps.push(Cap { groups, most });
        }
        if let Some((has, shuns)) = &self.1 {
            let (has, shuns) = (has.as_slice()?, shuns.as_slice()?);
            let inside = items.iter().all(|&item| (item as usize) < has.len());
            ensure_shapes(inside && has.len() == shuns.len())?;
            rules.apart = Some(Apart { has, shuns });
        }
        if let Some((vectors, strength, pool)) = &self.2 {
            let (vectors, strength) = (vectors.rows(items)?, *strength);
            rules.diversity = Some(Diversity {
                strength,
                vectors,
                pool: *pool,
            });
        }
        ensure(self.3.iter().all(|pin| pin.1 > 0), "ranks start at 1")?;
        rules.pins.clone_from(&self.3);
        Ok(rules)
    }
}

#[pyfunction]
fn select<'py>(
    py: Python<'py>,
    candidates: GivenLists,
    pinned: Option<GivenLists>,
    rules: GivenRules,
    n: usize,
    threads: usize,
) -> PyResult<Lists<'py>> {
    let (rows, mut items) = (candidates.rows()?, candidates.1.as_slice()?.to_vec());
    let mut pins: Vec<Row> = vec![(&[], &[]); rows.len()];
    if let Some(pinned) = &pinned {
        pins = pinned.rows()?;
        items.extend(pinned.1.as_slice()?);
    }
    ensure_shapes(pins.len() == rows.len())?;
    let (rules, rows) = (
        rules.view(&items)?,
        Vec::from_iter(rows.into_iter().zip(pins)),
    );
    let lists = run(py, threads, None, |job| select_all(job, &rows, &rules, n))?;
    Ok(to_arrays(py, lists))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(select, module)?)
}
