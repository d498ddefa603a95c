//! The networks' inputs, so that the fitting script sees exactly what the engine will.

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::candidates::{CANDIDATES, step};
use super::scorer::{self, Scorer};
use super::{background, candidates, empty_table, evidence, spectrum, tracking};
use crate::dsp::columns::Columns;
use crate::dsp::lanes::Lanes;
use crate::signal::Signal;

/// A row per step: whether it is audible, then each candidate's scorer inputs.
/// Given a scorer, the detector's inputs take their place.
pub fn network_inputs(level: Level, signal: &Signal, scorer: Option<&Scorer>) -> Columns {
    dispatch!(level, simd => gather(simd, signal, scorer))
}

#[simd]
fn gather<S: Simd>(simd: S, signal: &Signal, scorer: Option<&Scorer>) -> Columns {
    let mut table = empty_table(signal);
    spectrum::measure(simd, signal, &mut table);
    let background = background::estimate(simd, &mut table);
    let mut steps = candidates::find(simd, signal, &background, &table);
    let Some(scorer) = scorer else {
        let usual = scorer::usual_pitch(simd, &steps);
        return tabulate(simd, steps.column(step::AUDIBLE), CANDIDATES * scorer::INPUTS, |row| {
            (0..CANDIDATES).flat_map(|rank| scorer::inputs(simd, &usual, &steps, row, rank)).collect()
        });
    };
    tracking::track(simd, scorer, &mut steps, &mut table);
    tabulate(simd, steps.column(step::AUDIBLE), evidence::INPUTS, |row| {
        evidence::inputs(simd, &background, &steps, &table, row).to_vec()
    })
}

fn tabulate<S: Simd>(simd: S, audible: &[f32], width: usize, inputs: impl Fn(usize) -> Vec<Lanes<S>>) -> Columns {
    let mut out = Columns::zeros(1 + width, audible.len());
    out.column_mut(0).copy_from_slice(audible);
    for row in (0..audible.len()).step_by(Lanes::<S>::LEN) {
        for (index, value) in inputs(row).into_iter().enumerate() {
            out.store(simd, 1 + index, row, value);
        }
    }
    out
}
