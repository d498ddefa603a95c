//! The networks' inputs, so that the fitting script sees exactly what the engine will.

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::candidates::CANDIDATES;
use super::tracking::Scorer;
use super::{background, candidates, column, detector, empty_table, spectrum, tracking};
use crate::dsp::columns::Columns;
use crate::dsp::lanes::Lanes;
use crate::signal::Signal;

/// `AUDIBLE`, then each candidate's scorer inputs. Given a scorer: `AUDIBLE`, then the detector's inputs.
pub fn network_inputs(level: Level, signal: &Signal, scorer: Option<&Scorer>) -> Columns {
    dispatch!(level, simd => gather(simd, signal, scorer))
}

#[simd]
fn gather<S: Simd>(simd: S, signal: &Signal, scorer: Option<&Scorer>) -> Columns {
    let mut table = empty_table(signal);
    spectrum::measure(simd, signal, &mut table);
    let background = background::estimate(simd, &mut table);
    candidates::find(simd, signal, &mut table);
    let usual = tracking::usual_pitch(simd, &background, &table);
    if let Some(scorer) = scorer {
        tracking::track(simd, scorer, &background, &mut table);
    }
    let width = if scorer.is_some() { detector::INPUTS } else { CANDIDATES * tracking::INPUTS };
    let mut out = Columns::zeros(1 + width, table.rows());
    let mut values = Vec::new();
    for frame in (0..table.rows()).step_by(Lanes::<S>::LEN) {
        values.push(table.load(simd, column::AUDIBLE, frame));
        if scorer.is_some() {
            values.extend(detector::inputs(simd, &background, &table, frame));
        } else {
            for rank in 0..CANDIDATES {
                values.extend(tracking::inputs(simd, &background, &usual, &table, frame, rank));
            }
        }
        for (index, value) in values.drain(..).enumerate() {
            out.store(simd, index, frame, value);
        }
    }
    out
}
