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

use crate::dsp::lanes::Lanes;
use crate::dsp::runs::runs_above;
use crate::dsp::statistics::percentiles;
use crate::frames::candidates::hertz;
use crate::frames::{self, Tables, column, levels, step};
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
    let tables = frames::analyse(level, signal);
    dispatch!(level, simd => summarise(simd, signal, &tables, options))
}

#[simd]
fn summarise<S: Simd>(simd: S, signal: &Signal, tables: &Tables, options: Options) -> Call {
    let table = &tables.frames;
    let speech: Vec<_> = runs_above(table.column(column::VAD_BINARY), 0.5, 0..table.rows()).collect();
    let segments = segments::find(table, options.rule);
    let quality = quality::assess(signal, tables, &speech, &segments);
    let (mut acoustic, mut invariant) = (Vec::new(), Vec::new());
    let speech_db = if options.invariant { invariant::speech_level_db(&tables.steps, &speech) } else { f32::NAN };
    let mut meter = Meter::default();
    for segment in segments.iter().filter(|_| options.acoustic || options.invariant) {
        let mel = levels::mel_bands(simd, signal, &tables.steps, segment.clone());
        let voice = meter.measure(simd, signal, table.column(column::PITCH_HZ), segment.clone());
        if options.acoustic {
            acoustic.push(acoustic::describe(simd, table, &mel, segment.clone(), &voice));
        }
        if options.invariant {
            invariant.push(invariant::describe(simd, table, &mel, segment.clone(), &voice, speech_db));
        }
    }
    // Pitch is measured at every second frame, so the others add nothing to its percentiles.
    let voiced_hz = positive(table.column(column::PITCH_HZ), &speech).into_iter().step_by(2);
    let pitch_hz = percentiles(voiced_hz, [10.0, 50.0, 90.0]);
    Call { pauses: pauses::measure(&speech, table.rows()), segments, acoustic, invariant, speech, quality, pitch_hz }
}

/// Jitter and shimmer of a whole recording.
pub fn perturbation(level: Level, signal: &Signal) -> Perturbation {
    let mut tables = frames::analyse(level, signal);
    dispatch!(level, simd => {
        voice_clear_pitches(simd, &mut tables);
        Meter::default().measure(simd, signal, tables.frames.column(column::PITCH_HZ), 0..tables.frames.rows())
    })
}

/// The caller vouches that the recording is a voice. A hoarse vowel in an echoing room can pass for music, so a
/// clear pitch that is no tone counts as voiced too.
#[simd]
fn voice_clear_pitches<S: Simd>(simd: S, tables: &mut Tables) {
    const CLEAR_SCORE: f32 = 2.0;
    let Tables { frames, steps } = tables;
    for row in (0..steps.rows()).step_by(Lanes::<S>::LEN) {
        let (score, no_tone) =
            (steps.load(simd, step::SCORE, row), steps.load(simd, step::TONE_PROB, row).simd_lt(0.1));
        let scores = [score, (score + steps.load_near(simd, step::SCORE, row, 1)) * 0.5];
        let octaves = frames.load_pairs(simd, column::OCTAVE, row);
        let mut pitch_hz = frames.load_pairs(simd, column::PITCH_HZ, row);
        for side in 0..2 {
            let clear = scores[side].simd_gt(CLEAR_SCORE) & no_tone;
            pitch_hz[side] = clear.select(hertz(simd, octaves[side]), pitch_hz[side]);
        }
        frames.store_pairs(simd, column::PITCH_HZ, row, pitch_hz);
    }
}

/// The values above 0 within the stretches.
fn positive(values: &[f32], stretches: &[Range<usize>]) -> Vec<f32> {
    let mut kept = Vec::with_capacity(frame_count(stretches));
    for run in stretches.iter().flat_map(|stretch| runs_above(values, 0.0, stretch.clone())) {
        kept.extend_from_slice(&values[run]);
    }
    kept
}

/// At most `most` frames of the stretches, evenly spaced.
fn spread(stretches: &[Range<usize>], most: usize) -> impl Iterator<Item = usize> {
    stretches.iter().cloned().flatten().step_by(frame_count(stretches).div_ceil(most).max(1))
}

fn frame_count(stretches: &[Range<usize>]) -> usize {
    stretches.iter().map(ExactSizeIterator::len).sum()
}

#[cfg(test)]
mod tests {
    use std::f32::consts::TAU;

    use super::*;
    use crate::dsp::lanes::levels;
    use crate::signal::{RATE_HZ, Samples};

    /// Two bursts of a harmonic voice with vibrato, with a silence between them that the engine skips.
    fn call() -> Vec<f32> {
        let sample = |n: usize| {
            let time_s = n as f32 / RATE_HZ as f32;
            let cycles = 140.0 * time_s + (TAU * 2.0 * time_s).sin();
            let voice: f32 = (1..12).map(|k| (TAU * k as f32 * cycles.fract()).sin() / k as f32).sum();
            let hiss = (n.wrapping_mul(n).wrapping_mul(2_654_435_761) >> 16 & 255) as f32 / 128.0 - 1.0;
            f32::from(time_s % 7.0 < 3.7) * (0.1 * voice + 0.01 * hiss) + 1e-4 * hiss
        };
        (0..85_123).map(sample).collect()
    }

    #[test]
    fn every_instruction_set_gives_the_same_features() {
        let samples = call();
        let signal = Signal::new(Samples::Float(&samples));
        let options = Options { rule: Rule::Speech, acoustic: true, invariant: true };
        let calls: Vec<_> = levels().into_iter().map(|(_, level)| extract(level, &signal, options)).collect();
        let values = |call: &Call| [call.acoustic.as_flattened(), call.invariant.as_flattened()].concat();
        assert_eq!(calls[0].speech.len(), 2);
        assert!(!calls[0].segments.is_empty() && (calls[0].pitch_hz[1] - 140.0).abs() < 2.0);
        for other in &calls[1..] {
            assert_eq!((&other.segments, &other.speech), (&calls[0].segments, &calls[0].speech));
            for (a, b) in values(&calls[0]).into_iter().zip(values(other)) {
                assert!((a - b).abs() <= 2e-3 * a.abs() + 1e-5 || (a.is_nan() && b.is_nan()), "{a} {b}");
            }
        }
    }
}
