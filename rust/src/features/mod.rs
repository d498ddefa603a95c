//! From frames to what is stored: segments, their features, and the call's own measures.

pub mod acoustic;
pub mod cycles;
pub mod invariant;
pub mod pauses;
pub mod perturbation;
pub mod quality;
pub mod segments;

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use crate::dsp::columns::Columns;
use crate::dsp::runs::runs;
use crate::dsp::statistics::percentile;
use crate::frames::{self, column};
use crate::signal::Signal;
use pauses::Pauses;
use perturbation::{Meter, Perturbation};
use quality::Quality;
use segments::Rule;

#[derive(Clone, Copy)]
pub struct Options {
    pub rule: Rule,
    pub acoustic: bool,
    pub invariant: bool,
}

pub struct Call {
    pub segments: Vec<Range<usize>>,
    /// A row per segment, if asked for.
    pub acoustic: Vec<[f64; acoustic::COUNT]>,
    pub invariant: Vec<[f64; invariant::NAMES.len()]>,
    /// Where `vad_binary` is 1.
    pub speech: Vec<Range<usize>>,
    pub quality: Quality,
    pub pauses: Pauses,
    /// The 10th, 50th and 90th percentile over voiced speech.
    pub pitch_hz: [f32; 3],
}

pub fn extract(level: Level, signal: &Signal, options: Options) -> Call {
    let table = frames::analyse(level, signal);
    dispatch!(level, simd => summarise(simd, signal, &table, options))
}

#[simd]
fn summarise<S: Simd>(simd: S, signal: &Signal, table: &Columns, options: Options) -> Call {
    let speech: Vec<_> = runs_above(table.column(column::VAD_BINARY), 0.5, 0..table.rows()).collect();
    let segments = segments::find(table, options.rule);
    let quality = quality::assess(signal, table, &speech, &segments);
    let (mut acoustic, mut invariant) = (Vec::new(), Vec::new());
    let speech_db = if options.invariant { invariant::speech_level_db(table, &speech) } else { f32::NAN };
    let mut meter = Meter::default();
    for segment in segments.iter().filter(|_| options.acoustic || options.invariant) {
        let voice = meter.measure(simd, signal, table.column(column::PITCH_HZ), segment.clone());
        if options.acoustic {
            acoustic.push(acoustic::describe(simd, table, segment.clone(), &voice));
        }
        if options.invariant {
            invariant.push(invariant::describe(simd, table, segment.clone(), &voice, speech_db));
        }
    }
    let mut voiced_hz = positive(table.column(column::PITCH_HZ), &speech);
    let pitch_hz = [10.0, 50.0, 90.0].map(|percent| percentile(&mut voiced_hz, percent));
    Call { pauses: pauses::measure(&speech, table.rows()), segments, acoustic, invariant, speech, quality, pitch_hz }
}

/// Jitter and shimmer of a whole recording.
pub fn perturbation(level: Level, signal: &Signal) -> Perturbation {
    let table = frames::analyse(level, signal);
    dispatch!(level, simd => Meter::default().measure(simd, signal, table.column(column::PITCH_HZ), 0..table.rows()))
}

fn runs_above(values: &[f32], least: f32, frames: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    runs(frames, move |frame| values[frame] > least)
}

/// The values above 0 within the stretches.
fn positive(values: &[f32], stretches: &[Range<usize>]) -> Vec<f32> {
    let mut kept = Vec::with_capacity(frame_count(stretches));
    for run in stretches.iter().flat_map(|stretch| runs_above(values, 0.0, stretch.clone())) {
        kept.extend_from_slice(&values[run]);
    }
    kept
}

fn frame_count(stretches: &[Range<usize>]) -> usize {
    stretches.iter().map(ExactSizeIterator::len).sum()
}
