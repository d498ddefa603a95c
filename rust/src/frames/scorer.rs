//! A small fitted network gives each pitch candidate its log odds against "no pitch".

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::candidates::step::{self, CEPSTRAL_PEAK, OCTAVE, SCORE, STRENGTH};
use super::candidates::{CANDIDATES, audible};
use crate::dsp::columns::Columns;
use crate::dsp::dense::Dense;
use crate::dsp::lanes::{Lanes, splat};

pub const INPUTS: usize = 16;
pub const HIDDEN: usize = 16;

/// The usual pitch is averaged over 4.5 s, in cells of this many steps, so it follows a change of speaker.
const CELL_STEPS: usize = 32;
const REACH_CELLS: usize = 3;
/// A neighbour 20 ms away supports a candidate if it is within this distance.
const SUPPORT_OCTAVES: f32 = 0.2;
/// Below this, scores are nearly alike and the path moves freely.
const LEAST_SCORE: f32 = -4.0;

pub struct Scorer {
    hidden: Dense<INPUTS, HIDDEN>,
    output: Dense<HIDDEN, 1>,
}

impl Scorer {
    pub fn read(weights: &mut impl Iterator<Item = f32>) -> Self {
        Self { hidden: Dense::read(weights), output: Dense::read(weights) }
    }
}

/// Fills the `SCORE` columns.
#[simd]
pub fn score<S: Simd>(simd: S, scorer: &Scorer, steps: &mut Columns) {
    let usual = usual_pitch(simd, steps);
    for row in (0..steps.rows()).step_by(Lanes::<S>::LEN) {
        if audible(simd, steps, row).is_none() {
            continue;
        }
        for rank in 0..CANDIDATES {
            let hidden = scorer.hidden.rectified(simd, &inputs(simd, &usual, steps, row, rank));
            let [score] = scorer.output.apply(simd, &hidden);
            let strength = steps.load(simd, STRENGTH + rank, row);
            // Paths that tied would be chosen by rounding, which changes with the gain.
            let (exists, score) = (strength.simd_gt(0.0), score.max(strength.mul_add(0.2, LEAST_SCORE)));
            steps.store(simd, SCORE + rank, row, exists.select(score, splat(simd, 2.0 * LEAST_SCORE)));
        }
    }
}

/// The speaker's pitch in octaves around each cell, from the clear first candidates of loud steps.
#[simd]
pub fn usual_pitch<S: Simd>(simd: S, steps: &Columns) -> Vec<f32> {
    let mut cells = Vec::with_capacity(steps.rows().div_ceil(CELL_STEPS));
    for start in (0..steps.rows()).step_by(CELL_STEPS) {
        let (mut sum, mut total) = (splat(simd, 0.0), splat(simd, 0.0));
        for row in (start..start + CELL_STEPS).step_by(Lanes::<S>::LEN) {
            let loudness = (steps.load(simd, step::LEVEL_DB, row) + 25.0).max(0.0).min(20.0);
            // A lone harmonic correlates well too, but only a row of them makes a cepstral peak.
            let clarity = (steps.load(simd, CEPSTRAL_PEAK, row) - 0.08).max(0.0);
            let weight = clarity * clarity * loudness;
            sum = weight.mul_add(steps.load(simd, OCTAVE, row), sum);
            total += weight;
        }
        cells.push((sum.reduce_sum(), total.reduce_sum()));
    }
    let around = |cell: usize| {
        let near = &cells[cell.saturating_sub(REACH_CELLS)..cells.len().min(cell + REACH_CELLS + 1)];
        near.iter().map(|(sum, _)| sum).sum::<f32>() / (near.iter().map(|(_, total)| total).sum::<f32>() + 0.01)
    };
    (0..cells.len()).map(around).collect()
}

/// What the network sees of one candidate. Nothing here depends on gain.
#[inline(always)]
pub fn inputs<S: Simd>(simd: S, usual: &[f32], steps: &Columns, row: usize, rank: usize) -> [Lanes<S>; INPUTS] {
    let octave = steps.load(simd, OCTAVE + rank, row);
    let from_usual = octave - usual[row / CELL_STEPS];
    [
        steps.load(simd, STRENGTH + rank, row),
        steps.load(simd, CEPSTRAL_PEAK + rank, row) * 2.0,
        steps.load(simd, SCORE + rank, row),
        steps.load(simd, STRENGTH, row),
        octave - steps.load(simd, OCTAVE, row),
        octave,
        from_usual,
        from_usual.abs(),
        support(simd, steps, row, -1, octave),
        support(simd, steps, row, 1, octave),
        steps.load(simd, step::LEVEL_DB, row).max(-60.0) * 0.05,
        steps.load(simd, step::LOW_DB, row).max(-40.0) * 0.05,
        steps.load(simd, step::SPARSITY, row),
        steps.load(simd, step::CENTROID, row),
        steps.load(simd, CEPSTRAL_PEAK, row) * 2.0,
        steps.load(simd, step::STEADINESS, row),
    ]
}

/// The strength of a neighbouring step's candidate at about this pitch.
#[inline(always)]
fn support<S: Simd>(simd: S, steps: &Columns, row: usize, shift: isize, octave: Lanes<S>) -> Lanes<S> {
    let mut best = splat(simd, 0.0);
    for rank in 0..CANDIDATES {
        let nearness =
            (steps.load_near(simd, OCTAVE + rank, row, shift) - octave).abs().mul_add(-1.0 / SUPPORT_OCTAVES, 1.0);
        best = best.max(nearness * steps.load_near(simd, STRENGTH + rank, row, shift));
    }
    best
}
