//! The lines of a CSV text.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::Vector;

#[pyfunction]
fn lines<'py>(
    py: Python<'py>,
    text: &[u8],
    separator: u8,
) -> (Vector<'py, i64>, Vector<'py, bool>, bool) {
    let found = py.detach(|| whyrec_core::lines::lines(text, separator));
    (
        found.breaks.into_pyarray(py),
        found.quoted.into_pyarray(py),
        found.has_stray_quotes,
    )
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(lines, module)?)
}
