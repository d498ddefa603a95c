//! Scores each pitch candidate with a small fitted network, then takes the best path through them (Viterbi).

use fearless_simd::{f32x4, prelude::*};
use fearless_simd_macros::simd;

use super::background::{Background, audible};
use super::candidates::CANDIDATES;
use super::column::{self, CEPSTRAL_PEAK, OCTAVE, SCORE, STRENGTH};
use crate::dsp::columns::Columns;
use crate::dsp::dense::Dense;
use crate::dsp::lanes::{Lanes, splat};
use crate::dsp::runs::runs;

pub const INPUTS: usize = 14;
pub const HIDDEN: usize = 16;

/// The usual pitch is averaged over seven cells of this many frames, so it follows a change of speaker.
const CELL_FRAMES: usize = 64;
/// Neighbours support a candidate if they are within this distance of it.
const SUPPORT_OCTAVES: f32 = 0.2;
/// Scores are log odds against "no pitch". Below this they are all alike, and the path moves freely.
const LEAST_SCORE: f32 = -4.0;
const COST_PER_OCTAVE: f32 = 12.0;
const MOST_COST: f32 = 7.0;

pub struct Scorer {
    hidden: Dense<INPUTS, HIDDEN>,
    output: Dense<HIDDEN, 1>,
}

impl Scorer {
    pub fn read(weights: &mut impl Iterator<Item = f32>) -> Self {
        Self { hidden: Dense::read(weights), output: Dense::read(weights) }
    }
}

/// The speaker's pitch around each cell, from the strong candidates of loud frames.
pub struct UsualPitch {
    octaves: Vec<f32>,
}

#[simd]
pub fn usual_pitch<S: Simd>(simd: S, background: &Background, table: &Columns) -> UsualPitch {
    let mut cells = Vec::with_capacity(table.rows().div_ceil(CELL_FRAMES));
    for start in (0..table.rows()).step_by(CELL_FRAMES) {
        let (mut sum, mut total) = (splat(simd, 0.0), splat(simd, 0.0));
        for frame in (start..table.rows().min(start + CELL_FRAMES)).step_by(Lanes::<S>::LEN) {
            let loudness = (table.load(simd, column::LEVEL_DB, frame) - (background.speech_db - 25.0)).max(0.0);
            // A lone harmonic correlates well too, but only a row of them makes a cepstral peak.
            let clarity = (table.load(simd, CEPSTRAL_PEAK, frame) - 0.08).max(0.0);
            let weight = clarity * clarity * loudness.min(20.0);
            sum = weight.mul_add(table.load(simd, OCTAVE, frame), sum);
            total += weight;
        }
        cells.push((sum.reduce_sum(), total.reduce_sum()));
    }
    let around = |cell: usize| {
        let near = &cells[cell.saturating_sub(3)..cells.len().min(cell + 4)];
        near.iter().map(|(sum, _)| sum).sum::<f32>() / (near.iter().map(|(_, total)| total).sum::<f32>() + 0.02)
    };
    UsualPitch { octaves: (0..cells.len()).map(around).collect() }
}

/// What the scorer sees of one candidate. Nothing here depends on gain.
#[inline(always)]
pub fn inputs<S: Simd>(
    simd: S,
    background: &Background,
    usual: &UsualPitch,
    table: &Columns,
    frame: usize,
    rank: usize,
) -> [Lanes<S>; INPUTS] {
    let (octave, strength) = (table.load(simd, OCTAVE + rank, frame), table.load(simd, STRENGTH + rank, frame));
    let from_usual = octave - usual.octaves[frame / CELL_FRAMES];
    let level_db = table.load(simd, column::LEVEL_DB, frame);
    let low_db = table.load(simd, column::BAND_DB, frame).max(table.load(simd, column::BAND_DB + 1, frame));
    [
        strength,
        table.load(simd, CEPSTRAL_PEAK + rank, frame) * 2.0,
        table.load(simd, SCORE + rank, frame),
        table.load(simd, STRENGTH, frame),
        octave - table.load(simd, OCTAVE, frame),
        octave,
        from_usual,
        from_usual.abs(),
        support(simd, table, frame, -2, octave),
        support(simd, table, frame, 2, octave),
        (level_db - background.speech_db).max(-60.0) * 0.05,
        (low_db - level_db).max(-40.0) * 0.05,
        table.load(simd, column::SPARSITY, frame),
        table.load(simd, column::CENTROID, frame),
    ]
}

/// The strength of a nearby frame's candidate at about this pitch.
#[inline(always)]
fn support<S: Simd>(simd: S, table: &Columns, frame: usize, shift: isize, octave: Lanes<S>) -> Lanes<S> {
    let mut best = splat(simd, 0.0);
    for rank in 0..CANDIDATES {
        let distance = (table.load_near(simd, OCTAVE + rank, frame, shift) - octave).abs();
        best = best
            .max(distance.mul_add(-1.0 / SUPPORT_OCTAVES, 1.0) * table.load_near(simd, STRENGTH + rank, frame, shift));
    }
    best
}

/// Leaves each audible frame's chosen candidate in the first of the candidate columns.
#[simd]
pub fn track<S: Simd>(simd: S, scorer: &Scorer, background: &Background, table: &mut Columns) {
    let usual = usual_pitch(simd, background, table);
    for frame in (0..table.rows()).step_by(Lanes::<S>::LEN) {
        let Some(mask) = audible(simd, table, frame) else { continue };
        for rank in 0..CANDIDATES {
            let hidden = scorer.hidden.rectified(simd, &inputs(simd, background, &usual, table, frame, rank));
            let [score] = scorer.output.apply(simd, &hidden);
            let exists = table.load(simd, STRENGTH + rank, frame).simd_gt(0.0);
            table.store(
                simd,
                SCORE + rank,
                frame,
                exists.select(score.max(LEAST_SCORE), splat(simd, 2.0 * LEAST_SCORE)) * mask,
            );
        }
    }
    let path = best_path(simd, table);
    for frame in (0..table.rows()).step_by(Lanes::<S>::LEN) {
        if audible(simd, table, frame).is_none() {
            continue;
        }
        let chosen = path.load(simd, 0, frame);
        for first in [OCTAVE, STRENGTH, CEPSTRAL_PEAK, SCORE] {
            let mut value = table.load(simd, first, frame);
            for rank in 1..CANDIDATES {
                value = chosen.simd_eq(rank as f32).select(table.load(simd, first + rank, frame), value);
            }
            table.store(simd, first, frame, value);
        }
    }
}

/// One column: the rank chosen in each frame. Here the four lanes are the four candidates.
#[simd]
fn best_path<S: Simd>(simd: S, table: &Columns) -> Columns {
    let mut path = Columns::zeros(1, table.rows());
    let octaves: [_; CANDIDATES] = std::array::from_fn(|rank| table.column(OCTAVE + rank));
    let scores: [_; CANDIDATES] = std::array::from_fn(|rank| table.column(SCORE + rank));
    let audible = table.column(column::AUDIBLE);
    let mut origins: Vec<[u8; CANDIDATES]> = Vec::new();
    for run in runs(0..table.rows(), |frame| audible[frame] > 0.0) {
        origins.clear();
        let (mut totals, mut before) = ([0.0; CANDIDATES], octaves.map(|column| column[run.start]));
        for frame in run.clone() {
            let now = octaves.map(|column| column[frame]);
            let mut best = f32x4::splat(simd, f32::MIN);
            let mut origin = fearless_simd::u32x4::splat(simd, 0);
            for rank in 0..CANDIDATES {
                let cost = ((f32x4::from_slice(simd, &now) - before[rank]).abs() * COST_PER_OCTAVE).min(MOST_COST);
                let total = f32x4::splat(simd, totals[rank]) - cost;
                origin = total.simd_gt(best).select(fearless_simd::u32x4::splat(simd, rank as u32), origin);
                best = best.max(total);
            }
            origins.push(origin.to_array().map(|rank| rank as u8));
            // Only differences matter, and they would drown in a total that grew for hours.
            totals = (best + (f32x4::from_slice(simd, &scores.map(|column| column[frame])) - totals[0])).to_array();
            before = now;
        }
        let mut rank = (0..CANDIDATES).fold(0, |best, rank| if totals[rank] > totals[best] { rank } else { best });
        for (chosen, origin) in path.column_mut(0)[run].iter_mut().zip(&origins).rev() {
            *chosen = rank as f32;
            rank = usize::from(origin[rank % CANDIDATES]);
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dsp::lanes::on_every_level;

    /// Two steady candidates an octave apart. The first scores 1 more, except in the middle `rival_frames`.
    fn path_with_rival(rival_frames: usize, expected: impl Fn(usize) -> bool) {
        let mut table = Columns::zeros(column::COUNT, 100);
        table.column_mut(column::AUDIBLE).fill(1.0);
        table.column_mut(OCTAVE + 1).fill(1.0);
        table.column_mut(SCORE).fill(3.0);
        table.column_mut(SCORE + 1).fill(2.0);
        table.column_mut(SCORE + 1)[40..40 + rival_frames].fill(4.0);
        let expected: Vec<f32> = (0..100).map(|frame| f32::from(expected(frame))).collect();
        on_every_level!(simd => assert_eq!(best_path(simd, &table).column(0), expected));
    }

    #[test]
    fn jumps_an_octave_only_when_the_gain_outweighs_both_jumps() {
        let frames = (2.0 * MOST_COST) as usize;
        path_with_rival(frames - 1, |_| false);
        path_with_rival(frames + 1, |frame| (40..41 + frames).contains(&frame));
    }
}
