//! Segment features that do not change with gain, and change little with the telephone band.
//!
//! Levels and spectral shapes use only the Mel bands that lie within about 300 to 3400 Hz.

use std::f32::consts::PI;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::pauses::{self, Lengths};
use super::perturbation::Perturbation;
use super::{frame_count, spread};
use crate::dsp::columns::Columns;
use crate::dsp::lanes::{Lanes, decibels, splat};
use crate::dsp::runs::{runs, runs_above};
use crate::dsp::statistics::{mean_and_std, percentile, percentiles};
use crate::frames::candidates::{CEPSTRAL_PEAK_DB, MIDDLE_HZ};
use crate::frames::spectrum::mel_corners_hz;
use crate::frames::{column, seconds, step};

pub const NAMES: [&str; 40] = [
    "pitch_st_mean",
    "pitch_st_std",
    "pitch_st_p10",
    "pitch_st_p90",
    "pitch_st_range",
    "pitch_rise_st_per_s",
    "pitch_fall_st_per_s",
    "loudness_db_mean",
    "loudness_db_std",
    "loudness_db_range",
    "loudness_rise_db_per_s",
    "loudness_fall_db_per_s",
    "alpha_ratio_db_mean",
    "alpha_ratio_db_std",
    "centroid_hz_mean",
    "centroid_hz_std",
    "shape_1_db_mean",
    "shape_1_db_std",
    "shape_2_db_mean",
    "shape_2_db_std",
    "shape_3_db_mean",
    "shape_3_db_std",
    "shape_4_db_mean",
    "shape_4_db_std",
    "flux_db_mean",
    "flux_db_std",
    "cepstral_peak_db_mean",
    "cepstral_peak_db_std",
    "unvoiced_alpha_ratio_db",
    "hnr_db",
    "cycle_jitter_rel",
    "cycle_shimmer_db",
    "segment_speech_share",
    "voiced_share",
    "pauses_per_s",
    "segment_pause_mean_s",
    "voiced_runs_per_s",
    "voiced_run_mean_s",
    "voiced_run_std_s",
    "syllables_per_s",
];

/// `mel_03` to `mel_13`, whose peaks run from 380 to 2980 Hz.
const BANDS: Range<usize> = 2..13;
/// The first four of them peak below 1 kHz.
const LOW_BANDS: usize = 4;
const SHAPES: usize = 4;
/// Slopes are taken over 30 ms, which evens out the ripple from frame to frame.
const SLOPE_FRAMES: usize = 3;
/// A faster change is a jump between harmonics or a break into creak, not intonation.
const MOST_SLOPE_ST: f32 = 3.0;
/// A syllable is a voiced peak of loudness with a dip this deep on both sides.
const SYLLABLE_DIP_DB: f32 = 2.0;

const LOUDNESS: usize = 0;
const ALPHA_RATIO: usize = 1;
const CENTROID: usize = 2;
const SHAPE: usize = 3;
const FLUX: usize = SHAPE + SHAPES;

/// The level that loudness is measured against: the median over the call's speech.
pub fn speech_level_db(steps: &Columns, speech: &[Range<usize>]) -> f32 {
    let power = |frame: usize| BANDS.map(|band| steps.column(step::MEL + band)[frame / 2].powi(2)).sum::<f32>();
    10.0 * percentile(spread(speech, 4096).map(power), 50.0).log10()
}

/// `mel` holds the segment's frames alone.
#[simd]
pub fn describe<S: Simd>(
    simd: S,
    table: &Columns,
    mel: &Columns,
    segment: Range<usize>,
    voice: &Perturbation,
    speech_db: f32,
) -> [f64; NAMES.len()] {
    let frames = 0..segment.len();
    let [is_speech, pitch_hz, octaves, cepstral_peaks] =
        [column::VAD_BINARY, column::PITCH_HZ, column::OCTAVE, column::CEPSTRAL_PEAK]
            .map(|index| &table.column(index)[segment.clone()]);
    let speech: Vec<_> = runs_above(is_speech, 0.5, frames.clone()).collect();
    let speech_where = |voiced: bool| -> Vec<_> {
        runs(frames.clone(), |frame| is_speech[frame] > 0.5 && (pitch_hz[frame] > 0.0) == voiced).collect()
    };
    let (voiced, unvoiced) = (speech_where(true), speech_where(false));
    let spectral = spectral_measures(simd, mel, speech_db);
    let loudness_db = spectral.column(LOUDNESS);
    let semitones: Vec<f32> = octaves.iter().map(|octave| 12.0 * (octave + (MIDDLE_HZ / 100.0).log2())).collect();

    let mut row = Vec::with_capacity(NAMES.len());
    let values = within(&semitones, &voiced);
    row.extend(mean_and_std(simd, &values));
    let [low, high] = deciles(values);
    row.extend([low, high, high - low]);
    row.extend(rise_and_fall(&semitones, &voiced, MOST_SLOPE_ST));

    let values = within(loudness_db, &speech);
    row.extend(mean_and_std(simd, &values));
    let [low, high] = deciles(values);
    row.push(high - low);
    row.extend(rise_and_fall(loudness_db, &speech, f32::INFINITY));

    for index in ALPHA_RATIO..FLUX {
        row.extend(mean_and_std(simd, &within(spectral.column(index), &voiced)));
    }
    // The segment's first frame has none before it.
    let after_first: Vec<_> = voiced.iter().map(|run| run.start.max(1)..run.end).collect();
    row.extend(mean_and_std(simd, &within(spectral.column(FLUX), &after_first)));
    row.extend(mean_and_std(simd, &within(cepstral_peaks, &voiced)).map(|peak| peak * f64::from(CEPSTRAL_PEAK_DB)));
    row.push(mean_and_std(simd, &within(spectral.column(ALPHA_RATIO), &unvoiced))[0]);
    row.extend([voice.hnr_db, voice.jitter_rel, voice.shimmer_abs_db]);

    let (timing, voiced_runs) =
        (pauses::measure(&speech, frames.len()), Lengths::of(voiced.iter().map(|run| run.len())));
    let (duration_s, speech_s) = (seconds(frames.len()), seconds(frame_count(&speech)));
    row.extend([timing.speech_share, seconds(frame_count(&voiced)) / speech_s]);
    row.extend([timing.pauses.count as f64 / duration_s, timing.pauses.mean_s]);
    row.extend([voiced_runs.count as f64 / speech_s, voiced_runs.mean_s, voiced_runs.std_s]);
    row.push(syllables(loudness_db, pitch_hz) as f64 / speech_s);
    row.try_into().expect("a value per name")
}

/// A row per frame of the segment, with the columns `LOUDNESS` to `FLUX`.
#[simd]
fn spectral_measures<S: Simd>(simd: S, mel: &Columns, speech_db: f32) -> Columns {
    const COUNT: usize = BANDS.end - BANDS.start;
    let peaks_hz = &mel_corners_hz()[BANDS.start + 1..];
    let cosines: [[f32; SHAPES]; COUNT] = std::array::from_fn(|band| {
        std::array::from_fn(|shape| {
            (PI * (shape + 1) as f32 * (band as f32 + 0.5) / COUNT as f32).cos() * 2.0 / COUNT as f32
        })
    });
    let mut out = Columns::zeros(FLUX + 1, mel.rows());
    let zero = splat(simd, 0.0);
    for row in (0..mel.rows()).step_by(Lanes::<S>::LEN) {
        let (mut low, mut high, mut moment, mut sum, mut flux, mut shapes) =
            (zero, zero, zero, zero, zero, [zero; SHAPES]);
        for (band, index) in BANDS.enumerate() {
            let magnitude = mel.load(simd, index, row);
            let before = mel.load_near(simd, index, row, -1);
            let power = magnitude * magnitude;
            *(if band < LOW_BANDS { &mut low } else { &mut high }) += power;
            (moment, sum) = (magnitude.mul_add(peaks_hz[band] as f32, moment), sum + magnitude);
            let band_db = decibels(simd, power);
            flux += (band_db - decibels(simd, before * before)).abs().min(30.0);
            for (shape, &cosine) in shapes.iter_mut().zip(&cosines[band]) {
                *shape = band_db.mul_add(cosine, *shape);
            }
        }
        // Digital silence inside a word would otherwise count as -240 dB.
        out.store(simd, LOUDNESS, row, (decibels(simd, low + high) - speech_db).max(-50.0));
        out.store(simd, ALPHA_RATIO, row, decibels(simd, high) - decibels(simd, low));
        out.store(simd, CENTROID, row, moment / sum.max(1e-20));
        out.store(simd, FLUX, row, flux / COUNT as f32);
        for (index, &shape) in shapes.iter().enumerate() {
            out.store(simd, SHAPE + index, row, shape);
        }
    }
    out
}

fn within(values: &[f32], stretches: &[Range<usize>]) -> Vec<f32> {
    stretches.iter().map(|stretch| &values[stretch.clone()]).collect::<Vec<_>>().concat()
}

fn deciles(values: Vec<f32>) -> [f64; 2] {
    percentiles(values, [10.0, 90.0]).map(f64::from)
}

/// The mean speed per second where the contour rises, and where it falls.
fn rise_and_fall(values: &[f32], stretches: &[Range<usize>], most_step: f32) -> [f64; 2] {
    let (mut sums, mut counts) = ([0.0_f32; 2], [0_u32; 2]);
    for window in stretches.iter().flat_map(|stretch| values[stretch.clone()].windows(SLOPE_FRAMES + 1)) {
        let step = window[SLOPE_FRAMES] - window[0];
        for (direction, size) in [step, -step].into_iter().enumerate() {
            let counted = (size > 0.0) & (size < most_step);
            sums[direction] += size * f32::from(counted);
            counts[direction] += u32::from(counted);
        }
    }
    [0, 1].map(|direction| f64::from(sums[direction]) / f64::from(counts[direction]) / seconds(SLOPE_FRAMES))
}

fn syllables(loudness_db: &[f32], pitch_hz: &[f32]) -> usize {
    let (mut count, mut rising, mut extreme_db, mut voiced) = (0, true, f32::MIN, false);
    for (window, &hz) in loudness_db.windows(5).zip(pitch_hz.iter().skip(2)) {
        let level_db = window.iter().sum::<f32>() / 5.0;
        let onward_db = if rising { level_db - extreme_db } else { extreme_db - level_db };
        if onward_db < -SYLLABLE_DIP_DB {
            count += usize::from(rising && voiced);
            rising = !rising;
        } else if onward_db <= 0.0 {
            continue;
        }
        (extreme_db, voiced) = (level_db, hz > 0.0);
    }
    count + usize::from(rising && voiced)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn syllables_are_voiced_peaks_between_deep_dips() {
        let contour =
            |depth_db: f32| (0..200).map(|n| -depth_db / 2.0 * (2.0 * PI * n as f32 / 25.0).cos()).collect::<Vec<_>>();
        assert_eq!(syllables(&contour(10.0), &[100.0; 200]), 8);
        assert_eq!(syllables(&contour(1.0), &[100.0; 200]), 1);
        assert_eq!(syllables(&contour(10.0), &[[100.0; 100], [0.0; 100]].concat()), 4);
    }

    #[test]
    fn slopes_leave_out_jumps_and_gaps() {
        let contour = [0.0, 0.1, 0.2, 0.3, 12.0, 9.0, 8.8, 8.6, 8.4];
        let [rise, fall] = rise_and_fall(&contour, &[0..5, 5..9], MOST_SLOPE_ST);
        assert!((rise - 10.0).abs() < 1e-3 && (fall - 20.0).abs() < 1e-3);
    }
}
