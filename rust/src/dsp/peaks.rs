//! Peaks of a waveform and of its correlation with itself, located between samples.

use std::f32::consts::PI;
use std::ops::Range;
use std::sync::LazyLock;

use fearless_simd::{f32x4, f32x8, prelude::*, u32x8};

/// Shifts tried at once, one per lane.
pub const SHIFTS: usize = 8;

#[derive(Clone, Copy)]
pub struct Match {
    /// In samples.
    pub period: f32,
    /// The normalised correlation there.
    pub fit: f32,
}

/// The position of the highest sample among 8 to 255.
#[inline(always)]
pub fn highest_in<S: Simd>(simd: S, samples: &[f32], range: Range<usize>) -> usize {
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

/// The peak among correlations at the shifts from `first_shift` on, unless it lies at their edge.
#[inline(always)]
pub fn peak<S: Simd>(fits: f32x8<S>, first_shift: usize) -> Option<Match> {
    let best = fits.simd_eq(fits.reduce_max()).to_bitmask().trailing_zeros() as usize;
    if !(1..SHIFTS - 1).contains(&best) {
        return None;
    }
    let (offset, fit) = cosine_peak(fits[best - 1], fits[best], fits[best + 1]);
    Some(Match { period: (first_shift + best) as f32 + offset, fit: fit.min(1.0) })
}

/// Lane `k` correlates `cycle` with `later[k..]`.
#[inline(always)]
pub fn correlate<S: Simd>(simd: S, cycle: &[f32], later: &[f32]) -> f32x8<S> {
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
    let (offset, radians_squared) = (slope / bend, (bend / at.max(0.3)).min(3.0));
    let corrected = offset * (1.0 + radians_squared / 10.0 * (1.0 - 4.0 * offset * offset));
    (corrected, at + slope * corrected * (0.5 + radians_squared * 0.07))
}

/// Row `n` weighs the sample `n - 4` away from a peak, for eight points within half a sample of that peak.
///
/// It passes only what lies below about 2 kHz. Higher up, noise and the edge of the band would set the height.
pub static INTERPOLATOR: LazyLock<[[f32; 8]; 9]> = LazyLock::new(|| {
    let sinc = |x: f32| (PI * x).sin() / (PI * x);
    let lanczos = |distance: f32| sinc(distance / 2.0) * sinc(distance / 4.5);
    let weight = |n: usize, point: usize| lanczos(n as f32 - 4.0 - (point as f32 - 3.5) / 8.0);
    let gain = |point: usize| (0..9).map(|n| weight(n, point)).sum::<f32>();
    std::array::from_fn(|n| std::array::from_fn(|point| weight(n, point) / gain(point)))
});

/// The height between samples of the peak in the middle of these nine.
#[inline(always)]
pub fn height<S: Simd>(simd: S, interpolator: &[[f32; 8]; 9], around: &[f32]) -> f32 {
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
