//! The binding of the rhythm measures.

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::SampleArray;
use crate::rhythm::{self, MEASURES};
use crate::signal::Signal;

/// A row per 2 s window of the (n, 2) stretches: the time of its centre, then `RHYTHM_MEASURES`.
#[pyfunction]
fn rhythm_windows<'py>(
    py: Python<'py>,
    samples: SampleArray<'py>,
    speech_s: PyReadonlyArray2<'py, f64>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (samples, speech_s) = (samples.samples()?, speech_s.as_array());
    if speech_s.ncols() != 2 {
        return Err(PyValueError::new_err("speech_s needs two columns: starts and ends"));
    }
    let stretches_s: Vec<_> = speech_s.rows().into_iter().map(|row| row[0]..row[1]).collect();
    let windows = py.detach(|| rhythm::windows(&Signal::new(samples), &stretches_s));
    let table = Array2::from_shape_fn((windows.len(), 1 + MEASURES.len()), |(row, column)| match column {
        0 => windows[row].centre_s,
        _ => windows[row].measures[column - 1],
    });
    Ok(table.into_pyarray(py))
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("RHYTHM_MEASURES", MEASURES.to_vec())?;
    module.add_function(wrap_pyfunction!(rhythm_windows, module)?)
}
