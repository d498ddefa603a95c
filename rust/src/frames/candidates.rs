//! Pitch candidates: the highest peaks of the autocorrelation plus the cepstrum.
//!
//! A window is 44 ms long, so one is taken only every step of 20 ms.
//!
//! The signal is halved to 4 kHz, where a window and the longest period fit in 256 points. Its spectrum is taken
//! halfway between the usual bins. A 128-point complex transform then gives all 128 of them directly, in just the
//! order from which one more gives their cosine transform.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::background::audible;
use super::step;
use super::windows::{SLOW_RATE_HZ, WINDOW, Windows};
use crate::dsp::columns::Columns;
use crate::dsp::fft128::{Complex, Fft128, POINTS, Phasor};
use crate::dsp::lanes::{LEAST_POWER, Lanes, decibels, exp2, indicator, rough_log2, rough_sqrt, splat};
use crate::signal::Signal;

pub const CANDIDATES: usize = 4;
pub const LOWEST_HZ: f32 = 60.0;
pub const HIGHEST_HZ: f32 = 500.0;
/// Pitch is kept in octaves from here, the middle of the range.
pub const MIDDLE_HZ: f32 = 173.0;

/// A pitch in octaves from `MIDDLE_HZ`, as hertz within the range.
#[inline(always)]
pub fn hertz<S: Simd>(simd: S, octave: Lanes<S>) -> Lanes<S> {
    (exp2(simd, octave) * MIDDLE_HZ).max(LOWEST_HZ).min(HIGHEST_HZ)
}

const SHORTEST_LAG: usize = (SLOW_RATE_HZ / HIGHEST_HZ) as usize;
const LONGEST_LAG: usize = (SLOW_RATE_HZ / LOWEST_HZ) as usize + 1;
const LAGS: usize = LONGEST_LAG + 2;
/// The log spectrum bottoms out 30 dB below the mean power, so that the depth of its valleys does not rule it.
const VALLEY_SHARE: f32 = 0.001;
/// Brings a clear voice's cepstral peak to about the height of its autocorrelation peak.
const CEPSTRUM_GAIN: f32 = 0.25;
/// Decibels of ripple in the spectrum per unit of cepstral peak. The weights average 0.7.
pub const CEPSTRAL_PEAK_DB: f32 = 2.0 * 3.01 / (0.7 * CEPSTRUM_GAIN);
/// Steadiness compares steps this far apart, whose windows hardly overlap.
const STEADY_STEPS: usize = 2;

struct Plan {
    fft: Fft128,
    /// The window times the half-bin shift.
    window: [Phasor; WINDOW],
    /// By transform output: fades out rumble at the bottom, and aliases at the top.
    weights: [f32; POINTS],
    weighted_khz: [f32; POINTS],
    lags: [Lag; LAGS],
}

struct Lag {
    twiddle: Phasor,
    /// Times lag 0, this cancels what the mean of the log spectrum gives at this lag.
    minus_flat: f32,
    /// The window lowers long periods' peaks. Undoing that in full would let a high voice's multiples crowd it out.
    boost: f32,
    /// The lag itself, ready to load.
    tag: u32,
}

static PLAN: LazyLock<Plan> = LazyLock::new(|| {
    let shift = |n: usize| n as f64 / (4 * POINTS) as f64;
    let turns = |slot: usize| (2.0 * slot as f64 + 0.5) / (2 * POINTS) as f64;
    let hertz = |slot: usize| turns(slot).min(1.0 - turns(slot)) * f64::from(SLOW_RATE_HZ);
    let fade = |share: f64| (FRAC_PI_2 * share.clamp(0.0, 1.0)).sin().powi(2);
    let weight = |slot: usize| fade((hertz(slot) - 25.0) / 60.0) * fade((2100.0 - hertz(slot)) / 1200.0);
    let flat = |lag: usize| -> f64 {
        (0..POINTS).map(|slot| weight(slot) * (2.0 * PI * turns(slot) * lag as f64).cos()).sum()
    };
    let taper = |n: usize| (PI * (n as f64 + 0.5) / WINDOW as f64).sin().powf(1.5);
    Plan {
        fft: Fft128::default(),
        window: std::array::from_fn(|n| Phasor::new(taper(n), shift(n))),
        weights: std::array::from_fn(|slot| weight(slot) as f32),
        weighted_khz: std::array::from_fn(|slot| (weight(slot) * hertz(slot)) as f32 / 1000.0),
        lags: std::array::from_fn(|lag| Lag {
            twiddle: Phasor::new(1.0, shift(lag)),
            minus_flat: (-2.0 * flat(lag) / flat(0)) as f32,
            boost: 1.0 + lag as f32 / 160.0,
            tag: lag as u32,
        }),
    }
});

/// By lag: the cepstrum, and its sum with the autocorrelation.
struct Curves<S: Simd> {
    cepstrum: [Lanes<S>; LAGS],
    strength: [Lanes<S>; LAGS],
}

/// Fills the steps' columns from `OCTAVE` to `STEADINESS`.
#[simd]
pub fn find<S: Simd>(simd: S, signal: &Signal, steps: &mut Columns) {
    let (plan, zero) = (&*PLAN, splat(simd, 0.0));
    let mut windows = Windows::new(simd);
    let mut curves = Curves { cepstrum: [zero; _], strength: [zero; _] };
    let (mut work, mut power, mut earlier) = ([Complex::zero(simd); POINTS], [zero; POINTS], [zero; LAGS]);
    for row in (0..steps.rows()).step_by(Lanes::<S>::LEN) {
        let Some(mask) = audible(simd, steps, row) else { continue };
        if !windows.read(simd, signal, row) {
            earlier.fill(zero);
        }
        let (total, centroid_khz) = power_spectrum(simd, plan, &windows, &mut work, &mut power);
        let sparsity = lag_curves(simd, plan, &power, total, mask, &mut work, &mut curves);
        steps.store(simd, step::SPARSITY, row, sparsity);
        steps.store(simd, step::CENTROID, row, centroid_khz);
        steps.store(simd, step::STEADINESS, row, steadiness(simd, &curves.strength, &mut earlier));
        store_peaks(simd, plan, &curves, steps, row);
    }
}

/// Fills `power`, and returns its weighted total and centroid.
#[simd]
fn power_spectrum<S: Simd>(
    simd: S,
    plan: &Plan,
    windows: &Windows<S>,
    work: &mut [Complex<S>; POINTS],
    power: &mut [Lanes<S>; POINTS],
) -> (Lanes<S>, Lanes<S>) {
    let (window, mean) = (&windows.samples, windows.mean);
    plan.fft.run(
        work,
        #[inline(always)]
        |group, i| {
            let (n, folded) = (8 * group + i, 8 * group + i + POINTS);
            let x = window[n] - mean;
            let (re, im) = (x * plan.window[n].re, x * plan.window[n].im);
            if 8 * group + POINTS >= WINDOW {
                return Complex { re, im };
            }
            let (x, taper) = (window[folded] - mean, plan.window[folded]);
            Complex { re: x.mul_add(taper.re, re), im: x.mul_add(taper.im, im) }
        },
    );
    let (mut total, mut moment) = ([splat(simd, LEAST_POWER); 4], [splat(simd, 0.0); 4]);
    for group in 0..POINTS / 4 {
        for side in 0..4 {
            let slot = 4 * group + side;
            power[slot] = work[slot].power();
            total[side] = power[slot].mul_add(plan.weights[slot], total[side]);
            moment[side] = power[slot].mul_add(plan.weighted_khz[slot], moment[side]);
        }
    }
    let total = total[0] + total[1] + total[2] + total[3];
    (total, (moment[0] + moment[1] + moment[2] + moment[3]) / total)
}

/// One transform gives both curves. Returns the spectrum's sparsity: 0 when flat, and about 1 for a pure tone.
#[simd]
fn lag_curves<S: Simd>(
    simd: S,
    plan: &Plan,
    power: &[Lanes<S>; POINTS],
    total: Lanes<S>,
    mask: Lanes<S>,
    work: &mut [Complex<S>; POINTS],
    curves: &mut Curves<S>,
) -> Lanes<S> {
    // With a mean power near 1, float32 holds the magnitudes and their logarithms equally well.
    let to_unit_mean = splat(simd, POINTS as f32) / total;

    let to_cepstrum = mask * (0.5 * CEPSTRUM_GAIN / POINTS as f32);
    plan.fft.run(
        work,
        #[inline(always)]
        |group, i| {
            // Magnitudes, not powers: one strong formant would otherwise hide the other harmonics.
            let (power, weight) = (power[8 * group + i] * to_unit_mean, plan.weights[8 * group + i]);
            Complex { re: rough_sqrt::<S>(power) * weight, im: rough_log2::<S>(power + VALLEY_SHARE) * weight }
        },
    );
    let (magnitude_sum, log_sum) = (work[0].re.max(1e-3), work[0].im);
    let to_correlation = mask * 0.5 / magnitude_sum;
    for (lag, &Lag { twiddle, minus_flat, .. }) in plan.lags.iter().enumerate().skip(SHORTEST_LAG / 2) {
        let (magnitudes, logs) = work[lag].unpack(work[(POINTS - lag) % POINTS]);
        curves.cepstrum[lag] = log_sum.mul_add(minus_flat, logs.times(twiddle).re) * to_cepstrum;
        curves.strength[lag] = magnitudes.times(twiddle).re.mul_add(to_correlation, curves.cepstrum[lag]);
    }
    decibels(simd, magnitude_sum * (1.0 / POINTS as f32)) * -0.15
}

/// How close each step's curve is to an earlier one's, on a scale from 0 (unrelated) to about 1 (the same).
#[inline(always)]
fn steadiness<S: Simd>(simd: S, strength: &[Lanes<S>; LAGS], earlier: &mut [Lanes<S>; LAGS]) -> Lanes<S> {
    let (mut change, mut size) = (splat(simd, 1e-9), splat(simd, 1e-9));
    for lag in (SHORTEST_LAG..LAGS).step_by(2) {
        let (now, block_before) = (strength[lag], std::mem::replace(&mut earlier[lag], strength[lag]));
        let before = match Lanes::<S>::LEN - STEADY_STEPS {
            2 => block_before.slide::<2>(now),
            6 => block_before.slide::<6>(now),
            _ => block_before.slide::<14>(now),
        };
        change = (now - before).mul_add(now - before, change);
        size = now.mul_add(now, before.mul_add(before, size));
    }
    decibels(simd, (change / size).max(1e-4)) * (-1.0 / 30.0)
}

#[simd]
fn store_peaks<S: Simd>(simd: S, plan: &Plan, curves: &Curves<S>, steps: &mut Columns, row: usize) {
    let zero = splat(simd, 0.0);
    // Each peak carries its lag in its lowest bits, so sorting needs only `max` and `min`.
    let mut best = [zero; CANDIDATES];
    for pair in SHORTEST_LAG / 2..LONGEST_LAG.div_ceil(2) {
        let first = 2 * pair;
        // Two neighbours cannot both be peaks.
        let mut peak = tagged_peak(simd, plan, curves, first).max(tagged_peak(simd, plan, curves, first + 1));
        for kept in &mut best {
            (*kept, peak) = (kept.max(peak), kept.min(peak));
        }
    }
    for (rank, peak) in best.into_iter().enumerate() {
        let found = indicator(simd, peak.simd_gt(0.0));
        let lags = (peak.to_bits() & 127).max(SHORTEST_LAG as u32);
        let [mut before, mut at, mut after, mut cepstral, mut halfway] = [zero; 5];
        for (lane, &lag) in lags.as_slice().iter().enumerate() {
            let lag = (lag as usize).min(LONGEST_LAG);
            before[lane] = curves.strength[lag - 1][lane];
            at[lane] = curves.strength[lag][lane];
            after[lane] = curves.strength[lag + 1][lane];
            cepstral[lane] = curves.cepstrum[lag][lane];
            halfway[lane] = curves.strength[lag / 2][lane] + curves.strength[lag.div_ceil(2)][lane];
        }
        let offset = ((after - before) * 0.5 / (at + at - before - after).max(1e-6)).max(-0.5).min(0.5);
        let height = ((after - before) * 0.25).mul_add(offset, at);
        let period = lags.to_float::<Lanes<S>>() + offset;
        let octave = decibels(simd, period * (MIDDLE_HZ / SLOW_RATE_HZ)) * (-0.1 * std::f32::consts::LOG2_10);
        steps.store(simd, step::OCTAVE + rank, row, octave * found);
        steps.store(simd, step::STRENGTH + rank, row, height * found);
        steps.store(simd, step::CEPSTRAL_PEAK + rank, row, cepstral * found);
        steps.store(simd, step::SCORE + rank, row, halfway * 0.5 * found);
    }
}

/// The rough height of a peak at this lag, tagged with the lag; or 0.
#[inline(always)]
fn tagged_peak<S: Simd>(simd: S, plan: &Plan, curves: &Curves<S>, lag: usize) -> Lanes<S> {
    let [before, at, after] = [curves.strength[lag - 1], curves.strength[lag], curves.strength[lag + 1]];
    let height = (after - before).abs().mul_add(0.1, at) * plan.lags[lag].boost;
    let tagged = Lanes::<S>::from_bits((height.to_bits() & !127) | plan.lags[lag].tag);
    at.simd_gt(before.max(after).max(1e-3)).select(tagged, splat(simd, 0.0))
}
