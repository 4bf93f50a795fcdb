//! The linear scorer and the blend: built and checked once, and then only asked.

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use whyrec_core::fading::{self, Fading, Weighing};
use whyrec_core::linear_blend::{self, Part, Weights};

use crate::arrays::{
    Lists, Rows, Sieve, Vector, ensure, ensure_padded, ensure_shapes, kept, kept_dense,
    kept_sparse, to_arrays,
};
use crate::run::run;
use crate::simd::arch;

type Column<'py, T> = Option<PyReadonlyArray1<'py, T>>;

/// (rows, ratings, times, weights, counts, boosted, kinds)
#[derive(FromPyObject)]
struct Histories<'py>(
    Rows<'py>,
    Column<'py, f64>,
    Column<'py, f64>,
    Column<'py, f64>,
    Column<'py, i64>,
    Column<'py, bool>,
    Column<'py, u64>,
);

fn column<'a, T: numpy::Element>(array: &'a Column<T>, size: usize) -> PyResult<Option<&'a [T]>> {
    let values = array.as_ref().map(|array| array.as_slice()).transpose()?;
    ensure_shapes(values.is_none_or(|values| values.len() == size)).map(|()| values)
}

impl Histories<'_> {
    fn view(&self, width: usize) -> PyResult<fading::Histories<'_>> {
        let size = self.0.1.len();
        Ok(fading::Histories {
            items: self.0.view(width)?,
            ratings: column(&self.1, size)?,
            times: column(&self.2, size)?,
            weights: column(&self.3, size)?,
            counts: column(&self.4, size)?,
            boosted: column(&self.5, size)?,
            kinds: column(&self.6, size)?,
        })
    }
}

/// (like_from, dislike, count_power, fading, length, now, step, rating_power, kinds)
#[derive(FromPyObject)]
struct Settings(
    Option<f64>,
    f32,
    f64,
    String,
    Option<f64>,
    f64,
    f64,
    f64,
    u64,
);

impl Settings {
    fn weighing(self) -> PyResult<Weighing> {
        let Self(like_from, dislike, count_power, name, length, now, step, rating_power, kinds) =
            self;
        let fading = match (name.as_str(), length) {
            (_, None) => Fading::None,
            ("hyperbolic", Some(length)) => Fading::Hyperbolic(length),
            ("exponential", Some(length)) => Fading::Exponential(length),
            ("half-life", Some(length)) => Fading::HalfLife { length, now, step },
            _ => return Err(PyValueError::new_err("there is no such fading")),
        };
        Ok(Weighing {
            like_from: like_from.unwrap_or(f64::NEG_INFINITY),
            dislike,
            count_power,
            rating_power,
            kinds,
            fading,
        })
    }
}

#[pyfunction]
fn strengths<'py>(
    py: Python<'py>,
    histories: Histories,
    settings: Settings,
) -> PyResult<Vector<'py, f64>> {
    let (histories, weighing) = (histories.view(i32::MAX as usize)?, settings.weighing()?);
    let of_row = |row| weighing.strengths(&histories, row);
    let all = py.detach(|| Vec::from_iter((0..histories.items.rows()).flat_map(of_row)));
    Ok(all.into_pyarray(py))
}

/// A term, with the arrays that it reads.
#[pyclass(frozen, module = "whyrec._core")]
struct Term {
    term: linear_blend::Term<'static>,
    width: usize,
    arguments: Py<PyTuple>,
}

#[pymethods]
impl Term {
    /// `weights` is an array, a CSR tuple or `Factors`. Without `settings`, it is a prior.
    #[new]
    #[pyo3(signature = (*arguments))]
    fn new(arguments: Bound<PyTuple>) -> PyResult<Self> {
        let (weights, settings): (Bound<PyAny>, Option<Settings>) = arguments.extract()?;
        // SAFETY: the tuples are immutable and hold the arrays, and `self` holds the tuples.
        let (term, width) = unsafe {
            if let Some(settings) = settings {
                let weights = match weights.cast::<PyTuple>() {
                    Ok(factors) if factors.len() == 3 => {
                        let left = kept_dense(&factors.get_item(0)?)?;
                        let right = kept_dense(&factors.get_item(1)?)?;
                        let first: u32 = factors.get_item(2)?.extract()?;
                        ensure_padded(left.columns())?;
                        ensure_shapes(left.columns() == right.columns())?;
                        Weights::Factored(left, right, first as usize)
                    }
                    Ok(csr) => Weights::Sparse(kept_sparse(csr)?),
                    Err(_) => Weights::Dense(kept_dense(&weights)?),
                };
                let term = linear_blend::Term::Linear(weights, settings.weighing()?);
                (term, weights.shape().1)
            } else {
                let values = kept(&weights)?;
                (linear_blend::Term::Prior(values), values.len())
            }
        };
        Ok(Self {
            term,
            width,
            arguments: arguments.unbind(),
        })
    }

    fn __getnewargs__(&self, py: Python) -> Py<PyTuple> {
        self.arguments.clone_ref(py)
    }
}

#[pyclass(frozen, module = "whyrec._core")]
struct Blend {
    blend: linear_blend::Blend<'static>,
    arguments: Py<PyTuple>,
}

#[pymethods]
impl Blend {
    /// (a tuple of terms or None, their scales, their weights, ends, width)
    #[new]
    #[pyo3(signature = (*arguments))]
    fn new(arguments: Bound<PyTuple>) -> PyResult<Self> {
        type Pairs = Vec<[f64; 2]>;
        let (terms, scales, weights, ends, width): (Bound<PyTuple>, Pairs, Vec<_>, _, _) =
            arguments.extract()?;
        ensure_shapes(terms.len() == scales.len() && terms.len() == weights.len())?;
        let mut parts = Vec::new();
        for ((term, scale), weights) in terms.iter().zip(scales).zip(weights) {
            let term: Option<Bound<Term>> = term.extract()?;
            let term = term.as_ref().map(Bound::get);
            ensure_shapes(term.is_none_or(|term| term.width <= width))?;
            parts.push(Part {
                term: term.map_or(linear_blend::Term::Foreign, |term| term.term),
                scale,
                weights,
            });
        }
        let blend = linear_blend::Blend {
            parts,
            ends,
            width,
            arch: arch()?,
        };
        // The arguments hold the terms, which hold the arrays that `blend` reads.
        let arguments = arguments.unbind();
        Ok(Self { blend, arguments })
    }

    fn __getnewargs__(&self, py: Python) -> Py<PyTuple> {
        self.arguments.clone_ref(py)
    }

    /// Rows by parts by 2, flat.
    fn multipliers<'py>(
        &self,
        py: Python<'py>,
        histories: Histories,
    ) -> PyResult<Vector<'py, f64>> {
        let histories = histories.view(self.blend.width)?;
        let rows = (0..histories.items.rows()).flat_map(|r| self.blend.multipliers(&histories, r));
        Ok(Vec::from_iter(rows.flatten()).into_pyarray(py))
    }

    fn scores(
        &self,
        py: Python,
        histories: Histories,
        mut out: PyReadwriteArray2<f64>,
        threads: usize,
    ) -> PyResult<()> {
        let histories = histories.view(self.blend.width)?;
        let shape = [histories.items.rows(), self.blend.width];
        ensure_shapes(out.shape() == shape && out.is_c_contiguous())?;
        let out = out.as_slice_mut()?;
        run(py, threads, None, |job| {
            self.blend.scores(job, &histories, out)
        })
    }

    fn sampled<'py>(
        &self,
        py: Python<'py>,
        histories: Histories,
        candidates: numpy::PyReadonlyArray2<i32>,
        threads: usize,
    ) -> PyResult<Vector<'py, f64>> {
        let (histories, count) = (histories.view(self.blend.width)?, candidates.shape()[1]);
        let rows = candidates.shape()[0];
        ensure_shapes(rows == histories.items.rows() && candidates.is_c_contiguous())?;
        let candidates = candidates.as_slice()?;
        let inside = candidates.iter().all(|&i| (i as usize) < self.blend.width);
        ensure(inside, "an index is out of range")?;
        let found = run(py, threads, None, |job| {
            self.blend.sampled(job, &histories, candidates, count)
        })?;
        Ok(found.into_pyarray(py))
    }

    fn amounts<'py>(
        &self,
        py: Python<'py>,
        history: Histories,
        candidates: PyReadonlyArray1<i32>,
    ) -> PyResult<Vector<'py, f64>> {
        let (history, candidates) = (history.view(self.blend.width)?, candidates.as_slice()?);
        ensure(history.items.rows() == 1, "there must be one history")?;
        let amounts = py.detach(|| self.blend.amounts(&history, 0, candidates));
        Ok(amounts.into_pyarray(py))
    }

    #[expect(clippy::too_many_arguments)]
    fn rank<'py>(
        &self,
        py: Python<'py>,
        histories: Histories,
        filter: Sieve,
        fallback: PyReadonlyArray1<f64>,
        n: usize,
        explained: bool,
        threads: usize,
        repeats: Column<f64>,
    ) -> PyResult<(Lists<'py>, Vector<'py, f64>)> {
        let width = self.blend.width;
        let repeats = column(&repeats, histories.0.1.len())?;
        let (histories, filter) = (histories.view(width)?, filter.view(width)?);
        let fallback = fallback.as_slice()?;
        ensure_shapes(fallback.len() == width && filter.seen.rows() == histories.items.rows())?;
        let found = run(py, threads, None, |job| {
            (self.blend).rank(job, &histories, (filter, fallback), repeats, n, explained)
        })?;
        Ok((to_arrays(py, found.lists), found.amounts.into_pyarray(py)))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("LISTED", fading::LISTED)?;
    module.add_class::<Term>()?;
    module.add_class::<Blend>()?;
    module.add_function(wrap_pyfunction!(strengths, module)?)
}
