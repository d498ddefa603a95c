//! Conversion, GIL release and exceptions. Only this module knows PyO3.

mod rhythm;
mod speech;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::signal::{RATE_HZ, Samples};

/// A contiguous array of 8 kHz mono samples.
#[derive(FromPyObject)]
enum SampleArray<'py> {
    Pcm(PyReadonlyArray1<'py, i16>),
    Float(PyReadonlyArray1<'py, f32>),
}

impl SampleArray<'_> {
    fn samples(&self) -> PyResult<Samples<'_>> {
        Ok(match self {
            Self::Pcm(array) => Samples::Pcm(array.as_slice()?),
            Self::Float(array) => Samples::Float(array.as_slice()?),
        })
    }
}

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("RATE_HZ", RATE_HZ)?;
    speech::register(module)?;
    rhythm::register(module)
}
