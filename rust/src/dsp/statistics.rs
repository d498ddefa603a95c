//! Percentiles, means and deviations. Each is NaN where there are too few values.

use fearless_simd::{f32x16, prelude::*};

/// Interpolates between the two nearest ranks, as NumPy does. Reorders `values`.
pub fn percentile(values: &mut [f32], percent: f64) -> f32 {
    if values.is_empty() {
        return f32::NAN;
    }
    let rank = percent / 100.0 * (values.len() - 1) as f64;
    let (_, &mut low, above) = values.select_nth_unstable_by(rank as usize, f32::total_cmp);
    let high = above.iter().copied().reduce(f32::min).unwrap_or(low);
    low + (high - low) * rank.fract() as f32
}

/// The mean, and the deviation with divisor n. One value has no deviation.
#[inline(always)]
pub fn mean_and_std<S: Simd>(simd: S, values: &[f32]) -> [f64; 2] {
    let count = values.len() as f64;
    let [sum, _] = sums_about(simd, values, 0.0);
    // A second pass about the rough mean keeps small deviations from cancelling.
    let centre = (sum / count) as f32;
    let [sum, squares] = sums_about(simd, values, centre);
    let variance = (squares / count - (sum / count).powi(2)).max(0.0);
    [f64::from(centre) + sum / count, if values.len() > 1 { variance.sqrt() } else { f64::NAN }]
}

#[inline(always)]
fn sums_about<S: Simd>(simd: S, values: &[f32], centre: f32) -> [f64; 2] {
    let (blocks, rest) = values.as_chunks::<16>();
    let (mut sum, mut squares) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0));
    let mut last = [centre; 16];
    last[..rest.len()].copy_from_slice(rest);
    for block in blocks.iter().chain([&last]) {
        let deviation = f32x16::from_slice(simd, block) - centre;
        sum += deviation;
        squares = deviation.mul_add(deviation, squares);
    }
    [sum.reduce_sum().into(), squares.reduce_sum().into()]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dsp::lanes::on_every_level;

    #[test]
    fn percentiles_interpolate() {
        assert_eq!([0.0, 50.0, 100.0].map(|percent| percentile(&mut [8.0, -2.0, 1.0, 4.0], percent)), [-2.0, 2.5, 8.0]);
        assert!(percentile(&mut [], 40.0).is_nan());
    }

    #[test]
    fn small_deviations_survive_a_large_mean() {
        let values: Vec<f32> = (0..3001).map(|n| 4096.0 + (n % 2) as f32 / 64.0).collect();
        on_every_level!(simd => {
            let [mean, std] = mean_and_std(simd, &values);
            assert!((mean - 4096.0 - 1500.0 / 3001.0 / 64.0).abs() < 1e-6 && (std - 1.0 / 128.0).abs() < 1e-6);
            assert!(mean_and_std(simd, &[]).iter().all(|value| value.is_nan()));
            assert!(mean_and_std(simd, &[1.0])[1].is_nan());
        });
    }
}
