//! The bindings of frames, segments and cycles.

use std::ops::Range;

use numpy::ndarray::{Array2, arr2};
use numpy::{IntoPyArray, PyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

use super::SampleArray;
use crate::dsp::lanes::best_level;
use crate::features::segments::{Rule, SHORTEST_FRAMES};
use crate::features::{self, Options, acoustic, invariant};
use crate::frames::scorer::Scorer;
use crate::frames::{self, detector, evidence, sample_span, scorer, seconds, spectrum};
use crate::signal::{RATE_HZ, Signal};

fn in_rows(rows: usize, values: Vec<f32>) -> Array2<f32> {
    Array2::from_shape_vec((rows, values.len() / rows), values).expect("the rows are equally long")
}

fn in_seconds(stretches: &[Range<usize>]) -> Array2<f64> {
    let ends =
        |frames| [sample_span(frames).start, sample_span(frames).end].map(|sample| sample as f64 / RATE_HZ as f64);
    arr2(&stretches.iter().map(ends).collect::<Vec<_>>())
}

#[pyfunction(name = "frames")]
fn frame_features<'py>(py: Python<'py>, samples: SampleArray<'py>) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let samples = samples.samples()?;
    let values = py.detach(|| frames::named_values(best_level(), &Signal::new(samples)));
    Ok(in_rows(frames::NAMES.len(), values).into_pyarray(py))
}

#[derive(IntoPyObject)]
struct Extracted<'py> {
    spans_s: Bound<'py, PyArray2<f64>>,
    speech_s: Bound<'py, PyArray2<f64>>,
    acoustic: Bound<'py, PyArray2<f64>>,
    invariant: Bound<'py, PyArray2<f64>>,
    quality: Bound<'py, PyAny>,
    pauses: Bound<'py, PyAny>,
    pitch: Bound<'py, PyAny>,
}

fn named<'py>(py: Python<'py>, values: &[(&str, f64)]) -> PyResult<Bound<'py, PyAny>> {
    Ok(values.into_py_dict(py)?.into_any())
}

#[pyfunction]
#[pyo3(signature = (samples, *, acoustic, invariant, literal))]
fn extract<'py>(
    py: Python<'py>,
    samples: SampleArray<'py>,
    acoustic: bool,
    invariant: bool,
    literal: bool,
) -> PyResult<Extracted<'py>> {
    let samples = samples.samples()?;
    let options = Options { rule: if literal { Rule::Literal } else { Rule::Speech }, acoustic, invariant };
    let call = py.detach(|| features::extract(best_level(), &Signal::new(samples), options));
    let (quality, timing, [low_hz, median_hz, high_hz]) = (call.quality, call.pauses, call.pitch_hz.map(f64::from));
    Ok(Extracted {
        spans_s: in_seconds(&call.segments).into_pyarray(py),
        speech_s: in_seconds(&call.speech).into_pyarray(py),
        acoustic: arr2(&call.acoustic).into_pyarray(py),
        invariant: arr2(&call.invariant).into_pyarray(py),
        quality: named(
            py,
            &[
                ("speech_s", quality.speech_s),
                ("dropped_s", quality.dropped_s),
                ("snr_db", quality.snr_db.into()),
                ("level_db", quality.level_db.into()),
                ("bandwidth_hz", quality.bandwidth_hz.into()),
                ("tone_s", quality.tone_s),
                ("music_s", quality.music_s),
            ],
        )?,
        pauses: named(
            py,
            &[
                ("speech_share", timing.speech_share),
                ("utterance_count", timing.utterances.count as f64),
                ("utterance_mean_s", timing.utterances.mean_s),
                ("utterance_std_s", timing.utterances.std_s),
                ("pause_count", timing.pauses.count as f64),
                ("pause_mean_s", timing.pauses.mean_s),
                ("pause_std_s", timing.pauses.std_s),
            ],
        )?,
        pitch: named(py, &[("pitch_median_hz", median_hz), ("pitch_range_st", 12.0 * (high_hz / low_hz).log2())])?,
    })
}

#[pyfunction]
fn perturbation<'py>(py: Python<'py>, samples: SampleArray<'py>) -> PyResult<(f64, f64, f64, f64, usize)> {
    let samples = samples.samples()?;
    let voice = py.detach(|| features::perturbation(best_level(), &Signal::new(samples)));
    Ok((voice.jitter_abs_s, voice.jitter_rel, voice.shimmer_abs_db, voice.shimmer_rel, voice.cycles))
}

#[pyfunction]
#[pyo3(signature = (samples, scorer=None))]
fn network_inputs<'py>(
    py: Python<'py>,
    samples: SampleArray<'py>,
    scorer: Option<Vec<f32>>,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let samples = samples.samples()?;
    if scorer.as_ref().is_some_and(|weights| weights.len() * size_of::<f32>() != size_of::<Scorer>()) {
        return Err(PyValueError::new_err("the weights do not fit the scorer"));
    }
    let scorer = scorer.map(|weights| Scorer::read(&mut weights.into_iter()));
    let table = py.detach(|| frames::fitting::network_inputs(best_level(), &Signal::new(samples), scorer.as_ref()));
    let columns: Vec<_> = (0..table.columns()).map(|column| table.column(column)).collect();
    Ok(in_rows(columns.len(), columns.concat()).into_pyarray(py))
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("HOP", frames::HOP)?;
    module.add("FRAME_LENGTH", frames::FRAME_LENGTH)?;
    module.add("SHORTEST_SEGMENT_S", seconds(SHORTEST_FRAMES))?;
    module.add("FRAME_NAMES", frames::NAMES)?;
    module.add("ACOUSTIC_NAMES", acoustic::names())?;
    module.add("INVARIANT_NAMES", invariant::NAMES)?;
    module.add("MEL_CORNERS_HZ", spectrum::mel_corners_hz())?;
    module.add("MIDDLE_HZ", frames::candidates::MIDDLE_HZ)?;
    module.add("SCORER_SHAPE", (scorer::INPUTS, scorer::HIDDEN))?;
    module.add("DETECTOR_SHAPE", (evidence::INPUTS, detector::CHANNELS, detector::TAPS, detector::SPACINGS))?;
    module.add_function(wrap_pyfunction!(frame_features, module)?)?;
    module.add_function(wrap_pyfunction!(extract, module)?)?;
    module.add_function(wrap_pyfunction!(perturbation, module)?)?;
    module.add_function(wrap_pyfunction!(network_inputs, module)?)
}
