//! Halves the sample rate with a short half-band filter.

use std::f32::consts::PI;

use fearless_simd::prelude::*;

use super::lanes::{Lanes, load, store};

const PAIRS: usize = 4;

/// Output `m` is centred on input `2m + DELAY`.
pub const DELAY: usize = 2 * PAIRS;

pub struct Decimator {
    /// The taps 1, 3, 5 and 7 samples from the centre. The other even ones are zero.
    taps: [f32; PAIRS],
    even: Vec<f32>,
    odd: Vec<f32>,
}

impl Decimator {
    /// `inputs` per call: twice the outputs, and 32 more for the filter to look at.
    pub fn new(inputs: usize) -> Self {
        let taps = std::array::from_fn(|pair| {
            let offset = (2 * pair + 1) as f32;
            let hann = 0.5 + 0.5 * (PI * offset / (DELAY + 1) as f32).cos();
            hann * (PI * offset / 2.0).sin() / (PI * offset)
        });
        Self { taps, even: vec![0.0; inputs / 2], odd: vec![0.0; inputs / 2] }
    }

    #[inline(always)]
    pub fn run<S: Simd>(&mut self, simd: S, input: &[f32], out: &mut [f32]) {
        let lanes = Lanes::<S>::LEN;
        let halves = self.even.chunks_exact_mut(lanes).zip(self.odd.chunks_exact_mut(lanes));
        for (both, (even, odd)) in input.chunks_exact(2 * lanes).zip(halves) {
            let (evens, odds) = load(simd, both, 0).deinterleave(load(simd, both, lanes));
            evens.store_slice(even);
            odds.store_slice(odd);
        }
        let (taps, mut odds) = (self.taps, &self.odd[..]);
        for (out, even) in out.chunks_exact_mut(lanes).zip(self.even[PAIRS..].chunks_exact(lanes)) {
            let odd = &odds[..lanes + 2 * PAIRS];
            odds = &odds[lanes..];
            let mut sum = load(simd, even, 0) * 0.5;
            for (pair, tap) in taps.into_iter().enumerate() {
                sum = (load(simd, odd, PAIRS + pair) + load(simd, odd, PAIRS - 1 - pair)).mul_add(tap, sum);
            }
            store::<S>(sum, out, 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dsp::lanes::on_every_level;

    #[test]
    fn keeps_low_tones_in_phase_and_stops_high_ones() {
        for (cycles_per_sample, gain) in [(0.02, 1.0), (0.12, 1.0), (0.38, 0.0), (0.48, 0.0)] {
            let input: Vec<f32> = (0..160).map(|n| (2.0 * PI * cycles_per_sample * n as f32).sin()).collect();
            let mut out = [0.0; 64];
            on_every_level!(simd => {
                Decimator::new(160).run(simd, &input, &mut out);
                for (m, y) in out.iter().enumerate() {
                    assert!((y - gain * input[2 * m + DELAY]).abs() < 0.02);
                }
            });
        }
    }
}
