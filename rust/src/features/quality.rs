//! How much usable speech a call holds, and in what condition.

use std::f32::consts::{LOG2_10, PI};
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlanner};

use super::{frame_count, spread};
use crate::dsp::runs::{joined, runs, runs_above};
use crate::dsp::statistics::percentile;
use crate::frames::spectrum::FULL_SCALE_DB;
use crate::frames::{FRAMES_PER_S, HOP, Tables, column, seconds, step};
use crate::signal::{RATE_HZ, Signal};

/// Levels and the long-term spectrum settle long before every frame is used.
const LEVEL_FRAMES: usize = 1024;
const SPECTRUM_FRAMES: usize = 128;
const SPECTRUM_POINTS: usize = 128;
/// Speech falls by about 30 dB towards 4 kHz. Beyond this depth, the channel has cut it.
const BAND_EDGE_DB: f32 = 42.0;
/// The range of 16-bit audio. Digital silence would make the ratio infinite.
const MOST_SNR_DB: f32 = 96.0;

pub struct Quality {
    pub speech_s: f64,
    /// Speech outside every segment.
    pub dropped_s: f64,
    pub tone_s: f64,
    pub music_s: f64,
    /// The speech's mean power against full scale.
    pub level_db: f32,
    pub snr_db: f32,
    pub bandwidth_hz: f32,
}

pub fn assess(signal: &Signal, tables: &Tables, speech: &[Range<usize>], segments: &[Range<usize>]) -> Quality {
    let (is_speech, steps) = (tables.frames.column(column::VAD_BINARY), &tables.steps);
    let kept: usize =
        segments.iter().map(|segment| is_speech[segment.clone()].iter().filter(|&&x| x > 0.0).count()).sum();
    let levels_db = steps.column(step::LEVEL_DB);
    let powers: Vec<f32> = spread(speech, LEVEL_FRAMES).map(|frame| power_of(levels_db[frame / 2])).collect();
    let speech_db = 10.0 * (powers.iter().sum::<f32>() / powers.len() as f32).log10();
    // The median ignores clicks and breaths between the utterances.
    let [tone, music] = [step::TONE_PROB, step::MUSIC_PROB].map(|index| steps.column(index));
    let gaps: Vec<_> = runs(0..steps.rows(), |row| is_speech[2 * row].max(tone[row]).max(music[row]) <= 0.5).collect();
    let noise_db = percentile(spread(&gaps, LEVEL_FRAMES).map(|row| levels_db[row]), 50.0);
    let found =
        |values| runs_above(values, 0.5, 0..steps.rows()).map(|run| 2 * run.start..is_speech.len().min(2 * run.end));
    let mut music = joined(found(music), FRAMES_PER_S / 2);
    music.retain(|stretch| stretch.len() >= 2 * FRAMES_PER_S);
    Quality {
        speech_s: seconds(frame_count(speech)),
        dropped_s: seconds(frame_count(speech) - kept),
        tone_s: seconds(found(tone).map(|run| run.len()).sum()),
        music_s: seconds(frame_count(&music)),
        level_db: speech_db - FULL_SCALE_DB,
        snr_db: (speech_db - noise_db).clamp(-MOST_SNR_DB, MOST_SNR_DB),
        bandwidth_hz: bandwidth_hz(signal, speech),
    }
}

fn power_of(decibels: f32) -> f32 {
    (decibels * LOG2_10 / 10.0).exp2()
}

/// The highest frequency that the speech reaches.
fn bandwidth_hz(signal: &Signal, speech: &[Range<usize>]) -> f32 {
    static PLAN: LazyLock<(Arc<dyn Fft<f32>>, [f32; SPECTRUM_POINTS])> = LazyLock::new(|| {
        let hann = std::array::from_fn(|n| (PI * n as f32 / SPECTRUM_POINTS as f32).sin().powi(2));
        (FftPlanner::new().plan_fft_forward(SPECTRUM_POINTS), hann)
    });
    let (fft, window) = &*PLAN;
    let mut scratch = vec![Complex32::ZERO; fft.get_inplace_scratch_len()];
    let (mut samples, mut power) = ([0.0; SPECTRUM_POINTS], [0.0; SPECTRUM_POINTS / 2 + 1]);
    for frame in spread(speech, SPECTRUM_FRAMES) {
        signal.read((frame * HOP) as isize, &mut samples);
        let mut bins: [_; SPECTRUM_POINTS] = std::array::from_fn(|n| Complex32::from(samples[n] * window[n]));
        fft.process_with_scratch(&mut bins, &mut scratch);
        power.iter_mut().zip(bins).for_each(|(sum, bin)| *sum += bin.norm_sqr());
    }
    // The first two bins hold the DC level.
    let least = power[2..].iter().copied().fold(0.0, f32::max) * power_of(-BAND_EDGE_DB);
    power.iter().rposition(|&sum| sum > least).map_or(f32::NAN, |bin| (bin * RATE_HZ) as f32 / SPECTRUM_POINTS as f32)
}
