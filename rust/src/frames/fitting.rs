//! The networks' inputs, so that the fitting script sees exactly what the engine will.

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::candidates::CANDIDATES;
use super::scorer::{self, Context, Scorer, own_inputs, shared_inputs};
use super::{evidence, measure, step, tracking};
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
    let (mut tables, background) = measure(simd, signal);
    let Some(scorer) = scorer else {
        let (steps, context) = (&tables.steps, Context::new(simd, &background, &tables.steps));
        return tabulate(simd, steps.column(step::AUDIBLE), CANDIDATES * scorer::INPUTS, |row| {
            let shared = shared_inputs(simd, &context, steps, row);
            (0..CANDIDATES)
                .flat_map(|rank| own_inputs(simd, &context, steps, row, rank).into_iter().chain(shared))
                .collect()
        });
    };
    tracking::track(simd, scorer, &background, &mut tables);
    tabulate(simd, tables.steps.column(step::AUDIBLE), evidence::INPUTS, |row| {
        evidence::inputs(simd, &background, &tables.steps, row).to_vec()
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
