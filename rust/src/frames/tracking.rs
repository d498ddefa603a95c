//! The best path through the scored pitch candidates (Viterbi), and its values in every frame.

use fearless_simd::{f32x4, prelude::*, u32x4};
use fearless_simd_macros::simd;

use super::background::{Background, audible};
use super::candidates::CANDIDATES;
use super::scorer::{Scorer, score};
use super::step::{self, CEPSTRAL_PEAK, OCTAVE, SCORE, STRENGTH};
use super::{Tables, column};
use crate::dsp::columns::Columns;
use crate::dsp::lanes::Lanes;
use crate::dsp::runs::runs_above;

const COST_PER_OCTAVE: f32 = 9.0;
const MOST_COST: f32 = 6.0;
/// Between two steps this close, the pitch glides. Otherwise it jumps, and the frame between joins the better step.
const GLIDE_OCTAVES: f32 = 0.3;

/// Fills the frames' `OCTAVE` and `CEPSTRAL_PEAK`, and moves each step's chosen candidate to the first place.
#[simd]
pub fn track<S: Simd>(simd: S, scorer: &Scorer, background: &Background, tables: &mut Tables) {
    let Tables { frames, steps } = tables;
    score(simd, scorer, background, steps);
    let path = best_path(simd, steps);
    move_chosen_first(simd, &path, steps);
    fill_frames(simd, steps, frames);
}

/// One column: the rank chosen at each step. Here the four lanes are the four candidates.
#[simd]
fn best_path<S: Simd>(simd: S, steps: &Columns) -> Columns {
    let mut path = Columns::zeros(1, steps.rows());
    let octaves: [_; CANDIDATES] = std::array::from_fn(|rank| steps.column(OCTAVE + rank));
    let scores: [_; CANDIDATES] = std::array::from_fn(|rank| steps.column(SCORE + rank));
    let audible = steps.column(step::AUDIBLE);
    let mut origins: Vec<[u8; CANDIDATES]> = Vec::new();
    for run in runs_above(audible, 0.0, 0..steps.rows()) {
        origins.clear();
        let (mut totals, mut before) = ([0.0; CANDIDATES], octaves.map(|column| column[run.start]));
        for row in run.clone() {
            let now = octaves.map(|column| column[row]);
            let (mut best, mut origin) = (f32x4::splat(simd, f32::MIN), u32x4::splat(simd, 0));
            for rank in 0..CANDIDATES {
                let cost = ((f32x4::from_slice(simd, &now) - before[rank]).abs() * COST_PER_OCTAVE).min(MOST_COST);
                let total = f32x4::splat(simd, totals[rank]) - cost;
                origin = total.simd_gt(best).select(u32x4::splat(simd, rank as u32), origin);
                best = best.max(total);
            }
            origins.push(origin.to_array().map(|rank| rank as u8));
            // Only differences matter, and they would drown in a total that grew for hours.
            totals = (best + (f32x4::from_slice(simd, &scores.map(|column| column[row])) - totals[0])).to_array();
            before = now;
        }
        let mut rank = (0..CANDIDATES).fold(0, |best, rank| if totals[rank] > totals[best] { rank } else { best });
        for (chosen, origin) in path.column_mut(0)[run].iter_mut().zip(&origins).rev() {
            *chosen = f32::from(rank as u8);
            rank = usize::from(origin[rank % CANDIDATES]);
        }
    }
    path
}

#[inline(always)]
fn move_chosen_first<S: Simd>(simd: S, path: &Columns, steps: &mut Columns) {
    for row in (0..steps.rows()).step_by(Lanes::<S>::LEN) {
        let chosen = path.load(simd, 0, row);
        if chosen.simd_eq(0.0).all_true() {
            continue;
        }
        for first in [OCTAVE, STRENGTH, CEPSTRAL_PEAK, SCORE] {
            let mut value = steps.load(simd, first, row);
            for rank in 1..CANDIDATES {
                value = chosen.simd_eq(rank as f32).select(steps.load(simd, first + rank, row), value);
            }
            steps.store(simd, first, row, value);
        }
    }
}

/// Even frames take their step's values, and odd ones the mean of the steps either side.
#[inline(always)]
fn fill_frames<S: Simd>(simd: S, steps: &Columns, frames: &mut Columns) {
    for row in (0..steps.rows()).step_by(Lanes::<S>::LEN) {
        let Some(mask) = audible(simd, steps, row) else { continue };
        let has_next = steps.load_near(simd, step::AUDIBLE, row, 1).simd_gt(0.0);
        let next_is_better = steps.load_near(simd, SCORE, row, 1).simd_gt(steps.load(simd, SCORE, row));
        for (from, to) in [(OCTAVE, column::OCTAVE), (CEPSTRAL_PEAK, column::CEPSTRAL_PEAK)] {
            let now = steps.load(simd, from, row);
            let next = has_next.select(steps.load_near(simd, from, row, 1), now);
            let mut between = (now + next) * 0.5;
            if from == OCTAVE {
                between = (next - now).abs().simd_lt(GLIDE_OCTAVES).select(between, next_is_better.select(next, now));
            }
            frames.store_pairs(simd, to, row, [now * mask, between * mask]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dsp::lanes::on_every_level;

    /// Two steady candidates an octave apart. The first scores 1 more, except for `rival_steps` in the middle.
    fn path_with_rival(rival_steps: usize, expected: impl Fn(usize) -> bool) {
        let mut steps = Columns::zeros(step::COUNT, 100);
        steps.column_mut(step::AUDIBLE).fill(1.0);
        steps.column_mut(OCTAVE + 1).fill(1.0);
        steps.column_mut(SCORE).fill(3.0);
        steps.column_mut(SCORE + 1).fill(2.0);
        steps.column_mut(SCORE + 1)[40..40 + rival_steps].fill(4.0);
        let expected: Vec<f32> = (0..100).map(|row| f32::from(expected(row))).collect();
        on_every_level!(simd => assert_eq!(best_path(simd, &steps).column(0), expected));
    }

    #[test]
    fn jumps_an_octave_only_when_the_gain_outweighs_both_jumps() {
        let steps = (2.0 * MOST_COST) as usize;
        path_with_rival(steps - 1, |_| false);
        path_with_rival(steps + 1, |row| (40..41 + steps).contains(&row));
    }

    #[test]
    fn frames_between_steps_glide_or_join_the_better_step() {
        let mut steps = Columns::zeros(step::COUNT, 4);
        steps.column_mut(step::AUDIBLE).fill(1.0);
        steps.column_mut(OCTAVE).copy_from_slice(&[0.0, 0.25, 1.0, -1.0]);
        steps.column_mut(SCORE).copy_from_slice(&[1.0, 1.0, 2.0, 1.0]);
        on_every_level!(simd => {
            let mut frames = Columns::zeros(column::COUNT, 8);
            fill_frames(simd, &steps, &mut frames);
            assert_eq!(frames.column(column::OCTAVE), [0.0, 0.125, 0.25, 1.0, 1.0, 1.0, -1.0, -1.0]);
        });
    }
}
