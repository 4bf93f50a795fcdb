//! `whyrec._core`: checks arrays, releases the GIL, and polls for Ctrl-C and progress.

use pyo3::prelude::*;

mod arrays;
mod blend;
mod bpr;
mod fca;
mod kernels;
mod lines;
mod reasons;
mod run;
mod selection;
mod settling;
mod simd;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    // The numpy crate runs Python on its first use, and panics if Ctrl-C lands there. Here that is a plain error.
    numpy::get_array_module(module.py())?;
    module.add_function(wrap_pyfunction!(simd::simd, module)?)?;
    module.add_function(wrap_pyfunction!(simd::simd_paths, module)?)?;
    bpr::register(module)?;
    blend::register(module)?;
    kernels::register(module)?;
    lines::register(module)?;
    selection::register(module)?;
    settling::register(module)?;
    reasons::register(module)?;
    fca::register(module)
}
