//! Decides whether each frame is speech, voiced, a tone or music.
//!
//! One small fitted network does all four, since they need the same evidence: a layer over the frame's own
//! measures, then residual layers that look ever further ahead and behind.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::background::{Background, any};
use super::candidates::{HIGHEST_HZ, LOWEST_HZ, MIDDLE_HZ};
use super::column::{self, BAND_DB, LEVEL_DB, LSF, OCTAVE};
use super::spectrum::BANDS;
use crate::dsp::columns::Columns;
use crate::dsp::dense::{Dense, Filters};
use crate::dsp::lanes::{Lanes, MAX_LANES, exp2, indicator, inlined, load, sigmoid, splat, store};
use crate::dsp::lsf::ORDER;

pub const INPUTS: usize = 2 * BANDS + ORDER + 15;
pub const CHANNELS: usize = 16;
pub const TAPS: usize = 5;
/// Frames between the taps of each layer. Together they see 0.6 s either way.
pub const SPACINGS: [usize; 5] = [1, 2, 4, 8, 16];

/// Hidden values exist for one window of frames at a time, so that they stay in the cache.
const WINDOW_FRAMES: usize = 2048;
/// Frames at each end of a window that lack context, and are done again with the next.
const OVERLAP_FRAMES: usize = 64;
/// Room for the widest filter either side, on an odd number of cache lines.
const PAD: usize = 2 * MAX_LANES;
const ROWS: usize = WINDOW_FRAMES + 2 * PAD + MAX_LANES;

type Hidden = [[f32; ROWS]; CHANNELS];

#[repr(align(64))]
struct Aligned(Hidden);

pub struct Detector {
    first: Dense<INPUTS, CHANNELS>,
    layers: [(Filters<CHANNELS, TAPS>, Dense<CHANNELS, CHANNELS>); SPACINGS.len()],
    /// The log odds of voiced, speech, tone and music.
    last: Dense<CHANNELS, 4>,
}

impl Detector {
    pub fn read(weights: &mut impl Iterator<Item = f32>) -> Self {
        Self {
            first: Dense::read(weights),
            layers: std::array::from_fn(|_| (Filters::read(weights), Dense::read(weights))),
            last: Dense::read(weights),
        }
    }
}

/// What the network sees of a frame, each scaled to about ±1. Nothing here depends on gain or on the DC level.
#[inline(always)]
pub fn inputs<S: Simd>(simd: S, background: &Background, table: &Columns, frame: usize) -> [Lanes<S>; INPUTS] {
    let at = inlined(
        #[inline(always)]
        |column: usize| table.load(simd, column, frame),
    );
    let change = inlined(
        #[inline(always)]
        |column: usize, shift: isize| (table.load_near(simd, column, frame, shift) - at(column)).abs(),
    );
    let deepest_db = background.deepest_db();
    let level_db = at(LEVEL_DB).max(deepest_db);
    let mut out = [splat(simd, 0.0); INPUTS];
    let (mut flux_db, mut lsf_change) = (splat(simd, 0.0), splat(simd, 0.0));
    for band in 0..BANDS {
        let band_db = at(BAND_DB + band).max(deepest_db);
        // Far above the floor it no longer matters how far.
        out[band] = (band_db - background.floor_db(band, frame)).max(-6.0).min(36.0) * 0.05;
        out[BANDS + band] = (band_db - level_db).mul_add(0.05, 0.7);
        flux_db += change(BAND_DB + band, -1).min(10.0);
    }
    for index in 0..ORDER {
        out[2 * BANDS + index] = at(LSF + index).mul_add(3.0, -1.0);
        lsf_change += change(LSF + index, -1);
    }
    let floor_db = background.floor_db(BANDS, frame);
    out[2 * BANDS + ORDER..].copy_from_slice(&[
        (level_db - background.speech_db).min(20.0).mul_add(0.07, 1.0),
        (level_db - floor_db).max(-6.0).min(20.0) * 0.1,
        splat(simd, (floor_db - background.speech_db) * 0.05 + 1.5),
        // Square roots spread out the small changes that tell a machine from a steady voice.
        (flux_db * (0.3 / BANDS as f32)).sqrt(),
        lsf_change.sqrt() * 2.0,
        change(OCTAVE, -2).min(0.25).sqrt() * 3.0,
        change(OCTAVE, 2).min(0.25).sqrt() * 3.0,
        at(column::RESIDUAL_DB).mul_add(0.07, 1.0),
        at(OCTAVE),
        at(column::STRENGTH) * 2.0,
        at(column::CEPSTRAL_PEAK) * 4.0,
        at(column::SCORE) * 0.25,
        at(column::SPARSITY) * 2.0,
        at(column::CENTROID) * 2.0,
        at(column::STEADINESS) * 2.0,
    ]);
    out
}

#[simd]
pub fn detect<S: Simd>(simd: S, detector: &Detector, background: &Background, table: &mut Columns) {
    const { assert!(TAPS / 2 * SPACINGS[SPACINGS.len() - 1] <= PAD) };
    let (lanes, rows) = (Lanes::<S>::LEN, table.rows());
    let mut buffers: Vec<Aligned> = Vec::new();
    buffers.resize_with(2, || Aligned([[0.0; ROWS]; CHANNELS]));
    let [Aligned(from), Aligned(to)] = &mut buffers[..] else { unreachable!() };
    let (mut from, mut to) = (from, to);
    let mut done = 0;
    while done < rows {
        let start = done.saturating_sub(OVERLAP_FRAMES);
        let window = start..(start + WINDOW_FRAMES).min(rows.next_multiple_of(MAX_LANES) + PAD);
        for frame in window.clone().step_by(lanes) {
            let mut hidden = [splat(simd, 0.0); CHANNELS];
            let mask = audible(simd, table, frame);
            if mask.is_some() {
                hidden = detector.first.rectified(simd, &inputs(simd, background, table, frame));
            }
            store_masked(simd, &hidden, mask, to, PAD + frame - start);
        }
        for ((filters, mixer), spacing) in detector.layers.iter().zip(SPACINGS) {
            std::mem::swap(&mut from, &mut to);
            for frame in window.clone().step_by(lanes) {
                let (row, mask) = (PAD + frame - start, audible(simd, table, frame));
                let mut hidden = [splat(simd, 0.0); CHANNELS];
                if mask.is_some() {
                    hidden = mixer.rectified(simd, &filters.apply(simd, from, row, spacing));
                    for (value, channel) in hidden.iter_mut().zip(from.iter()) {
                        *value += load(simd, channel, row);
                    }
                }
                store_masked(simd, &hidden, mask, to, row);
            }
        }
        let end = rows.min(start + WINDOW_FRAMES - OVERLAP_FRAMES);
        for frame in (done..end).step_by(lanes) {
            let Some(mask) = audible(simd, table, frame) else { continue };
            let mut hidden = [splat(simd, 0.0); CHANNELS];
            for (value, channel) in hidden.iter_mut().zip(to.iter()) {
                *value = load(simd, channel, PAD + frame - start);
            }
            store_decisions(simd, detector.last.apply(simd, &hidden), mask, table, frame);
        }
        done = end;
    }
    smooth_vad(simd, table);
}

#[inline(always)]
fn audible<S: Simd>(simd: S, table: &Columns, frame: usize) -> Option<Lanes<S>> {
    any::<S>(table.load(simd, column::AUDIBLE, frame))
}

/// Silent frames hold zeros, whether or not the rest of their block was skipped.
#[inline(always)]
fn store_masked<S: Simd>(simd: S, values: &[Lanes<S>; CHANNELS], mask: Option<Lanes<S>>, to: &mut Hidden, row: usize) {
    for (&value, channel) in values.iter().zip(to) {
        store::<S>(value * mask.unwrap_or(splat(simd, 0.0)), channel, row);
    }
}

#[inline(always)]
fn store_decisions<S: Simd>(simd: S, logits: [Lanes<S>; 4], mask: Lanes<S>, table: &mut Columns, frame: usize) {
    let [voiced, speech, tone, music] = logits;
    let has_pitch = indicator(simd, table.load(simd, column::STRENGTH, frame).simd_gt(0.0));
    let (voicing, vad) = (sigmoid(simd, voiced) * has_pitch * mask, sigmoid(simd, speech) * mask);
    let pitch_hz = (exp2(simd, table.load(simd, OCTAVE, frame)) * MIDDLE_HZ).max(LOWEST_HZ).min(HIGHEST_HZ);
    table.store(simd, column::PITCH_HZ, frame, pitch_hz * indicator(simd, voicing.simd_gt(0.5)));
    table.store(simd, column::VOICING_PROB, frame, voicing);
    table.store(simd, column::VAD_FUZZY, frame, vad);
    table.store(simd, column::VAD_BINARY, frame, indicator(simd, vad.simd_gt(0.5)));
    table.store(simd, column::TONE_PROB, frame, sigmoid(simd, tone) * mask);
    table.store(simd, column::MUSIC_PROB, frame, sigmoid(simd, music) * mask);
}

/// The mean over the five frames before, the frame and the four after, of those that exist.
#[inline(always)]
fn smooth_vad<S: Simd>(simd: S, table: &mut Columns) {
    let lane_numbers = Lanes::<S>::from_fn(simd, |lane| lane as f32);
    for frame in (0..table.rows()).step_by(Lanes::<S>::LEN) {
        let mut sum = splat(simd, 0.0);
        for shift in -5..5 {
            sum += table.load_near(simd, column::VAD_FUZZY, frame, shift);
        }
        let before = (lane_numbers + frame as f32).min(5.0);
        let from_here = (-lane_numbers + (table.rows() - frame) as f32).min(5.0).max(1.0);
        table.store(simd, column::VAD_SMOOTHED, frame, sum / (before + from_here));
    }
}
