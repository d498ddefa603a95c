//! Pitch candidates: the highest peaks of the autocorrelation plus the cepstrum.
//!
//! The signal is halved to 4 kHz, where 44 ms and the longest period fit in 256 points. Its spectrum is taken
//! halfway between the usual bins. A 128-point complex transform then gives all 128 of them directly, in just the
//! order from which one more gives their cosine transform.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::background::audible;
use super::{FRAME_LENGTH, HOP, column};
use crate::dsp::columns::Columns;
use crate::dsp::decimate::{DELAY, Decimator};
use crate::dsp::fft128::{Complex, Fft128, POINTS, Phasor};
use crate::dsp::hops::{later, transpose};
use crate::dsp::lanes::{LEAST_POWER, Lanes, MAX_LANES, decibels, indicator, inlined, rough_log2, rough_sqrt, splat};
use crate::signal::{RATE_HZ, Signal};

pub const CANDIDATES: usize = 4;
pub const LOWEST_HZ: f32 = 60.0;
pub const HIGHEST_HZ: f32 = 500.0;
/// Pitch is kept in octaves from here, the middle of the range.
pub const MIDDLE_HZ: f32 = 173.0;

const SLOW_RATE_HZ: f32 = RATE_HZ as f32 / 2.0;
const SLOW_HOP: usize = HOP / 2;
const WINDOW: usize = 176;
const SHORTEST_LAG: usize = (SLOW_RATE_HZ / HIGHEST_HZ) as usize;
const LONGEST_LAG: usize = (SLOW_RATE_HZ / LOWEST_HZ) as usize + 1;
const LAGS: usize = LONGEST_LAG + 2;
/// The log spectrum bottoms out 30 dB below the mean power, so that the depth of its valleys does not rule it.
const VALLEY_SHARE: f32 = 0.001;
/// Brings a clear voice's cepstral peak to about the height of its autocorrelation peak.
const CEPSTRUM_GAIN: f32 = 0.25;
/// Decibels of ripple in the spectrum per unit of cepstral peak. The weights average 0.7.
pub const CEPSTRAL_PEAK_DB: f32 = 2.0 * 3.01 / (0.7 * CEPSTRUM_GAIN);
/// Steadiness compares frames this far apart, whose windows hardly overlap.
const STEADY_FRAMES: usize = 4;

struct Plan {
    fft: Fft128,
    /// The window times the half-bin shift.
    window: [Phasor; WINDOW],
    /// By transform output: fades out rumble at the bottom, and aliases at the top.
    weights: [f32; POINTS],
    kilohertz: [f32; POINTS],
    lags: [Lag; LAGS],
}

struct Lag {
    twiddle: Phasor,
    /// What a flat spectrum gives at this lag, against lag 0.
    flat: f32,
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
        kilohertz: std::array::from_fn(|slot| hertz(slot) as f32 / 1000.0),
        lags: std::array::from_fn(|lag| Lag {
            twiddle: Phasor::new(1.0, shift(lag)),
            flat: (flat(lag) / flat(0)) as f32,
        }),
    }
});

/// A hop of the 4 kHz signal per lane.
struct Hops<S: Simd> {
    samples: [Lanes<S>; SLOW_HOP],
    sum: Lanes<S>,
}

struct Reader<'a> {
    signal: &'a Signal<'a>,
    decimator: Decimator,
    fast: [f32; MAX_LANES * HOP + 32],
    slow: [f32; MAX_LANES * SLOW_HOP],
}

#[simd]
fn read_hops<S: Simd>(simd: S, reader: &mut Reader, frame: usize, hops: &mut Hops<S>) {
    let (fast, slow) = (&mut reader.fast[..Lanes::<S>::LEN * HOP + 32], &mut reader.slow[..Lanes::<S>::LEN * SLOW_HOP]);
    reader.signal.read((frame * HOP + FRAME_LENGTH / 2) as isize - (WINDOW + DELAY - 1) as isize, fast);
    reader.decimator.run(simd, fast, slow);
    transpose(simd, slow, &mut hops.samples);
    hops.sum = splat(simd, 0.0);
    for pair in hops.samples.chunks_exact(2) {
        hops.sum += pair[0] + pair[1];
    }
}

/// By lag: the cepstrum, and its sum with the autocorrelation.
struct Curves<S: Simd> {
    cepstrum: [Lanes<S>; LAGS],
    strength: [Lanes<S>; LAGS],
}

#[simd]
pub fn find<S: Simd>(simd: S, signal: &Signal, table: &mut Columns) {
    let (lanes, plan, zero) = (Lanes::<S>::LEN, &*PLAN, splat(simd, 0.0));
    let fast = [0.0; MAX_LANES * HOP + 32];
    let mut reader = Reader { signal, decimator: Decimator::new(fast.len()), fast, slow: [0.0; _] };
    let (mut now, mut next) =
        (&mut Hops { samples: [zero; _], sum: zero }, &mut Hops { samples: [zero; _], sum: zero });
    let mut curves = Curves { cepstrum: [zero; _], strength: [zero; _] };
    let (mut bins, mut power, mut earlier) = ([Complex::zero(simd); POINTS], [zero; POINTS], [zero; LAGS]);
    let mut follows = false;
    for frame in (0..table.rows()).step_by(lanes) {
        let Some(mask) = audible(simd, table, frame) else {
            follows = false;
            continue;
        };
        if !follows {
            read_hops(simd, &mut reader, frame, next);
            earlier.fill(zero);
            follows = true;
        }
        std::mem::swap(&mut now, &mut next);
        read_hops(simd, &mut reader, frame + lanes, next);

        let (total, centroid_khz) = power_spectrum(simd, plan, now, next, &mut bins, &mut power);
        let sparsity = lag_curves(simd, plan, &power, total, mask, &mut bins, &mut curves);
        table.store(simd, column::SPARSITY, frame, sparsity * mask);
        table.store(simd, column::CENTROID, frame, centroid_khz * mask);
        table.store(simd, column::STEADINESS, frame, steadiness(simd, &curves.strength, &mut earlier));
        store_peaks(simd, &curves, table, frame);
    }
}

/// Fills `power`, and returns its weighted total and centroid.
#[simd]
fn power_spectrum<S: Simd>(
    simd: S,
    plan: &Plan,
    now: &Hops<S>,
    next: &Hops<S>,
    bins: &mut [Complex<S>; POINTS],
    power: &mut [Lanes<S>; POINTS],
) -> (Lanes<S>, Lanes<S>) {
    let mut mean = now.sum;
    for hop in 1..4 {
        mean += later::<S>(now.sum, next.sum, hop);
    }
    mean *= 1.0 / (4 * SLOW_HOP) as f32;
    let windowed = inlined(
        #[inline(always)]
        |group: usize, i: usize| {
            let (hop, n, window) = (8 * group / SLOW_HOP, 8 * group % SLOW_HOP + i, plan.window[8 * group + i]);
            let x = later::<S>(now.samples[n], next.samples[n], hop) - mean;
            Complex { re: x * window.re, im: x * window.im }
        },
    );
    plan.fft.run(
        #[inline(always)]
        |group, i| match 8 * group + POINTS < WINDOW {
            true => windowed(group, i) + windowed(group + POINTS / 8, i),
            false => windowed(group, i),
        },
        bins,
    );
    let (mut total, mut moment) = ([splat(simd, LEAST_POWER); 2], [splat(simd, 0.0); 2]);
    for pair in 0..POINTS / 2 {
        for side in 0..2 {
            let slot = 2 * pair + side;
            power[slot] = bins[slot].power();
            total[side] = power[slot].mul_add(plan.weights[slot], total[side]);
            moment[side] = power[slot].mul_add(plan.weights[slot] * plan.kilohertz[slot], moment[side]);
        }
    }
    (total[0] + total[1], (moment[0] + moment[1]) / (total[0] + total[1]))
}

/// One transform gives both curves. Returns the spectrum's sparsity: 0 when flat, and about 1 for a pure tone.
#[simd]
fn lag_curves<S: Simd>(
    simd: S,
    plan: &Plan,
    power: &[Lanes<S>; POINTS],
    total: Lanes<S>,
    mask: Lanes<S>,
    bins: &mut [Complex<S>; POINTS],
    curves: &mut Curves<S>,
) -> Lanes<S> {
    // With a mean power near 1, float32 holds the magnitudes and their logarithms equally well.
    let to_unit_mean = splat(simd, POINTS as f32) / total;
    plan.fft.run(
        #[inline(always)]
        |group, i| {
            // Magnitudes, not powers: one strong formant would otherwise hide the other harmonics.
            let (power, weight) = (power[8 * group + i] * to_unit_mean, plan.weights[8 * group + i]);
            Complex { re: rough_sqrt::<S>(power) * weight, im: rough_log2::<S>(power + VALLEY_SHARE) * weight }
        },
        bins,
    );
    let (magnitude_sum, log_sum) = (bins[0].re.max(1e-3), bins[0].im);
    let (to_correlation, to_cepstrum) = (mask * 0.5 / magnitude_sum, mask * (0.5 * CEPSTRUM_GAIN / POINTS as f32));
    for lag in SHORTEST_LAG / 2..LAGS {
        let (magnitudes, logs) = bins[lag].unpack(bins[POINTS - lag]);
        let Lag { twiddle, flat } = plan.lags[lag];
        curves.cepstrum[lag] = log_sum.mul_add(-2.0 * flat, logs.times(twiddle).re) * to_cepstrum;
        curves.strength[lag] = magnitudes.times(twiddle).re.mul_add(to_correlation, curves.cepstrum[lag]);
    }
    decibels(simd, magnitude_sum * (1.0 / POINTS as f32)) * -0.15
}

/// How far each frame's curve is from an earlier frame's, on a scale from 0 (unrelated) to about 1 (the same).
#[inline(always)]
fn steadiness<S: Simd>(simd: S, strength: &[Lanes<S>; LAGS], earlier: &mut [Lanes<S>; LAGS]) -> Lanes<S> {
    let (mut change, mut size) = (splat(simd, 1e-9), splat(simd, 1e-9));
    for lag in (SHORTEST_LAG..LAGS).step_by(2) {
        let (now, block_before) = (strength[lag], std::mem::replace(&mut earlier[lag], strength[lag]));
        let before = match Lanes::<S>::LEN - STEADY_FRAMES {
            0 => block_before,
            4 => block_before.slide::<4>(now),
            _ => block_before.slide::<12>(now),
        };
        change = (now - before).mul_add(now - before, change);
        size = now.mul_add(now, before.mul_add(before, size));
    }
    decibels(simd, (change / size).max(1e-4)) * (-1.0 / 30.0)
}

#[simd]
fn store_peaks<S: Simd>(simd: S, curves: &Curves<S>, table: &mut Columns, frame: usize) {
    let zero = splat(simd, 0.0);
    // Each peak carries its lag in its lowest bits, so sorting needs only `max` and `min`.
    let mut best = [zero; CANDIDATES];
    for pair in SHORTEST_LAG / 2..LONGEST_LAG.div_ceil(2) {
        let first = 2 * pair;
        // Two neighbours cannot both be peaks.
        let mut peak = tagged_peak(simd, curves, first).max(tagged_peak(simd, curves, first + 1));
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
        table.store(simd, column::OCTAVE + rank, frame, octave * found);
        table.store(simd, column::STRENGTH + rank, frame, height * found);
        table.store(simd, column::CEPSTRAL_PEAK + rank, frame, cepstral * found);
        table.store(simd, column::SCORE + rank, frame, halfway * 0.5 * found);
    }
}

/// The rough height of a peak at this lag, tagged with the lag; or 0.
#[inline(always)]
fn tagged_peak<S: Simd>(simd: S, curves: &Curves<S>, lag: usize) -> Lanes<S> {
    let [before, at, after] = [curves.strength[lag - 1], curves.strength[lag], curves.strength[lag + 1]];
    // The window lowers long periods' peaks, and they would lose their place to a formant's.
    let height = (after - before).abs().mul_add(0.1, at) * (1.0 + lag as f32 / 40.0);
    let tagged = Lanes::<S>::from_bits((height.to_bits() & !127) | lag as u32);
    at.simd_gt(before.max(after).max(1e-3)).select(tagged, splat(simd, 0.0))
}
