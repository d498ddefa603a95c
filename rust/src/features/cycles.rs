//! Jitter and shimmer from glottal cycles.
//!
//! Each period is the shift at which one cycle's waveform best matches the next, which noise disturbs far less
//! than the position of a peak. The pitch track says where to look.

use std::f32::consts::PI;
use std::ops::Range;
use std::sync::LazyLock;

use fearless_simd::{f32x4, f32x8, f32x16, prelude::*, u32x8};
use fearless_simd_macros::simd;

use super::runs_above;

use crate::frames::{HOP, sample_span};
use crate::signal::{RATE_HZ, Signal};

/// Shifts tried at once, one per lane.
const SHIFTS: usize = 8;
/// A cycle that matches the next worse than this is no cycle.
const LEAST_MATCH: f32 = 0.3;
/// Larger steps between neighbours are tracking errors or a change of sound. Praat's defaults are the same.
const MOST_PERIOD_RATIO: f32 = 1.3;
const MOST_AMPLITUDE_RATIO: f32 = 1.6;
/// Samples read either side of a voiced stretch: more than any cycle and shift can reach.
const PAD: usize = 160;

/// NaN where no two neighbouring cycles were found.
pub struct Perturbation {
    pub jitter_abs_s: f64,
    pub jitter_rel: f64,
    pub shimmer_abs_db: f64,
    pub shimmer_rel: f64,
    /// Harmonics over noise, from the mean match between neighbouring cycles.
    pub hnr_db: f64,
    pub cycles: usize,
}

/// Sums over pairs of neighbouring values that are close enough to count.
#[derive(Default)]
struct Steps {
    count: usize,
    size: f64,
    change: f64,
    /// The product of the larger over the smaller is `ratios` × e^`log_ratios`: one logarithm serves many pairs.
    ratios: f64,
    log_ratios: f64,
}

impl Steps {
    fn new() -> Self {
        Self { ratios: 1.0, ..Self::default() }
    }

    #[inline(always)]
    fn add(&mut self, before: f32, now: f32, most_ratio: f32) {
        let ratio = before.max(now) / before.min(now);
        if before > 0.0 && now > 0.0 && ratio <= most_ratio {
            self.count += 1;
            self.size += f64::from(before + now) / 2.0;
            self.change += f64::from((now - before).abs());
            self.ratios *= f64::from(ratio);
            if self.ratios > 1e100 {
                self.log_ratios += std::mem::replace(&mut self.ratios, 1.0).ln();
            }
        }
    }
}

struct Totals {
    periods: Steps,
    amplitudes: Steps,
    cycles: usize,
    matches: f64,
}

/// Owns the buffer for one voiced stretch.
#[derive(Default)]
pub struct CycleFinder {
    samples: Vec<f32>,
}

impl CycleFinder {
    #[inline(always)]
    pub fn measure<S: Simd>(
        &mut self,
        simd: S,
        signal: &Signal,
        pitch_hz: &[f32],
        frames: Range<usize>,
    ) -> Perturbation {
        let mut totals = Totals { periods: Steps::new(), amplitudes: Steps::new(), cycles: 0, matches: 0.0 };
        for run in runs_above(pitch_hz, 0.0, frames) {
            let span = sample_span(&run);
            self.samples.resize(span.len() + 2 * PAD, 0.0);
            signal.read(span.start as isize - PAD as isize, &mut self.samples);
            point_upwards(simd, &mut self.samples);
            follow(simd, &self.samples, &pitch_hz[run], &mut totals);
        }
        let Totals { periods, amplitudes, cycles, matches } = totals;
        let mean_match = (matches / cycles as f64).clamp(0.0, 1.0 - 1e-5);
        let log_ratios = amplitudes.log_ratios + amplitudes.ratios.ln();
        Perturbation {
            jitter_abs_s: periods.change / periods.count as f64 / RATE_HZ as f64,
            jitter_rel: periods.change / periods.size,
            shimmer_abs_db: 20.0 * std::f64::consts::LOG10_E * log_ratios / amplitudes.count as f64,
            shimmer_rel: amplitudes.change / amplitudes.size,
            hnr_db: 10.0 * (mean_match / (1.0 - mean_match)).log10(),
            cycles,
        }
    }
}

/// Removes the stretch's own mean, and turns it so that its larger peaks point up.
#[simd]
fn point_upwards<S: Simd>(simd: S, samples: &mut [f32]) {
    let voiced = samples[PAD..samples.len() - PAD].as_chunks::<16>().0;
    let (mut sum, mut highest, mut lowest) =
        (f32x16::splat(simd, 0.0), f32x16::splat(simd, f32::MIN), f32x16::splat(simd, f32::MAX));
    for block in voiced {
        let block = f32x16::from_slice(simd, block);
        (sum, highest, lowest) = (sum + block, highest.max(block), lowest.min(block));
    }
    let mean = sum.reduce_sum() / (16 * voiced.len()) as f32;
    let sign = (highest.reduce_max() + lowest.reduce_min() - 2.0 * mean).signum();
    samples.iter_mut().for_each(|sample| *sample = (*sample - mean) * sign);
}

/// Walks through one voiced stretch, from peak to peak. The walk does not wait for the periods, which take longer.
#[simd]
fn follow<S: Simd>(simd: S, samples: &[f32], pitch_hz: &[f32], totals: &mut Totals) {
    let interpolator = &*INTERPOLATOR;
    let length_at =
        |position: usize| (RATE_HZ as f32 / pitch_hz[((position - PAD) / HOP).min(pitch_hz.len() - 1)] + 0.5) as u8;
    let (mut period_before, mut amplitude_before) = (0.0, 0.0);
    let mut length = usize::from(length_at(PAD));
    let mut pulse = highest_in(simd, samples, PAD..PAD + length);
    while pulse + length < samples.len() - PAD {
        // A pulse rings after its peak, so its cycle reaches further ahead than behind.
        let start = pulse - length * 3 / 8;
        let next_pulse = highest_in(simd, samples, start + length..start + 2 * length);
        let next_length = usize::from(length_at(pulse + length + length / 2));
        let (period, amplitude) = match best_shift(simd, samples, start..start + length) {
            Some((period, fit)) => {
                totals.cycles += 1;
                totals.matches += f64::from(fit);
                (period, height(simd, interpolator, &samples[pulse - 4..pulse + 5]))
            }
            None => (0.0, 0.0),
        };
        totals.periods.add(period_before, period, MOST_PERIOD_RATIO);
        totals.amplitudes.add(amplitude_before, amplitude, MOST_AMPLITUDE_RATIO);
        (period_before, amplitude_before, pulse, length) = (period, amplitude, next_pulse, next_length);
    }
}

/// The position of the highest sample among 8 to 255.
#[inline(always)]
fn highest_in<S: Simd>(simd: S, samples: &[f32], range: Range<usize>) -> usize {
    let (start, samples) = (range.start, &samples[range]);
    let lane_numbers = u32x8::from_fn(simd, |lane| lane as u32);
    let mut highest = f32x8::splat(simd, f32::MIN);
    for block in 0..samples.len().div_ceil(8) {
        let from = (8 * block).min(samples.len() - 8);
        // Each sample carries its position in its lowest bits.
        let bits = f32x8::from_slice(simd, &samples[from..from + 8]).to_bits();
        highest = highest.max(f32x8::from_bits((bits & !255) | (lane_numbers + from as u32)));
    }
    start + (highest.reduce_max().to_bits() & 255) as usize
}

/// The period in samples and the normalised correlation there, if it peaks near the cycle's length.
#[inline(always)]
fn best_shift<S: Simd>(simd: S, samples: &[f32], cycle: Range<usize>) -> Option<(f32, f32)> {
    let length = cycle.len();
    let mut first = length - SHIFTS / 2;
    for _ in 0..=length / 24 + 1 {
        let fits = correlations(simd, &samples[cycle.clone()], &samples[cycle.start + first..][..length + SHIFTS]);
        let best = fits.simd_eq(fits.reduce_max()).to_bitmask().trailing_zeros() as usize;
        if !(1..SHIFTS - 1).contains(&best) {
            first = if best == 0 { first.saturating_sub(SHIFTS - 3).max(SHIFTS) } else { first + SHIFTS - 3 };
            continue;
        }
        let (offset, fit) = cosine_peak(fits[best - 1], fits[best], fits[best + 1]);
        return (fit > LEAST_MATCH).then_some(((first + best) as f32 + offset, fit.min(1.0)));
    }
    None
}

/// Lane `k` correlates `cycle` with `later[k..]`.
#[inline(always)]
fn correlations<S: Simd>(simd: S, cycle: &[f32], later: &[f32]) -> f32x8<S> {
    let zero = f32x8::splat(simd, 0.0);
    let (mut products, mut energies, mut own_energy) = ([zero; 4], [zero; 4], f32x4::splat(simd, 0.0));
    let (mut cycle, mut later) = (cycle, later);
    while let (Some(group), Some(window)) = (cycle.first_chunk::<4>(), later.first_chunk::<{ SHIFTS + 3 }>()) {
        for (n, &sample) in group.iter().enumerate() {
            let shifted = f32x8::from_slice(simd, &window[n..n + SHIFTS]);
            products[n] = shifted.mul_add(sample, products[n]);
            energies[n] = shifted.mul_add(shifted, energies[n]);
        }
        let group = f32x4::from_slice(simd, group);
        own_energy = group.mul_add(group, own_energy);
        (cycle, later) = (&cycle[4..], &later[4..]);
    }
    let product = (products[0] + products[1]) + (products[2] + products[3]);
    let energy = (energies[0] + energies[1]) + (energies[2] + energies[3]);
    product / (energy * own_energy.reduce_sum()).max(1e-36).sqrt()
}

/// The position and height of a cosine's peak near three samples of it. A parabola would be biased at 8 kHz.
#[inline(always)]
fn cosine_peak(before: f32, at: f32, after: f32) -> (f32, f32) {
    let (slope, bend) = ((after - before) / 2.0, (2.0 * at - before - after).max(1e-9));
    let (offset, radians_squared) = (slope / bend, (bend / at.max(LEAST_MATCH)).min(3.0));
    let corrected = offset * (1.0 + radians_squared / 10.0 * (1.0 - 4.0 * offset * offset));
    (corrected, at + slope * corrected * (0.5 + radians_squared * 0.07))
}

/// Row `n` weighs the sample `n - 4` away from a peak, for eight points within half a sample of that peak.
static INTERPOLATOR: LazyLock<[[f32; 8]; 9]> = LazyLock::new(|| {
    let sinc = |x: f32| (PI * x).sin() / (PI * x);
    let lanczos = |distance: f32| sinc(distance) * sinc(distance / 5.0);
    std::array::from_fn(|n| std::array::from_fn(|point| lanczos(n as f32 - 4.0 - (point as f32 - 3.5) / 8.0)))
});

/// The height between samples of the peak in the middle of these nine.
#[inline(always)]
fn height<S: Simd>(simd: S, interpolator: &[[f32; 8]; 9], around: &[f32]) -> f32 {
    let mut points = f32x8::splat(simd, 0.0);
    for (weights, &sample) in interpolator.iter().zip(around) {
        points = f32x8::from_slice(simd, weights).mul_add(sample, points);
    }
    points.reduce_max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cosine_peak_is_found_between_samples() {
        for (radians, centre) in [(0.3, 0.4), (0.8, -0.25), (0.8, 0.5), (1.2, 0.3)] {
            let [before, at, after] = [-1.0, 0.0, 1.0].map(|x: f32| (radians * (x - centre)).cos());
            let (offset, height) = cosine_peak(before, at, after);
            assert!((offset - centre).abs() < 0.003 && (height - 1.0).abs() < 0.003, "{offset} {height}");
        }
    }
}
