//! Jitter and shimmer: how much neighbouring glottal cycles differ.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::cycles::{self, Cycles, PAD, Searches};
use crate::dsp::lanes::{Lanes, MAX_LANES, decibels, indicator, load, splat};
use crate::dsp::runs::runs_above;
use crate::frames::sample_span;
use crate::signal::{RATE_HZ, Signal};

/// Larger steps between neighbours are tracking errors or a change of sound. Praat's defaults are the same.
const MOST_PERIOD_RATIO: f32 = 1.3;
const MOST_AMPLITUDE_RATIO: f32 = 1.6;
/// Voiced stretches are gathered up to about this many samples: enough to fill the lanes, and few enough to cache.
const BATCH_SAMPLES: usize = 16384;

/// NaN where no two neighbouring cycles were found.
pub struct Perturbation {
    pub jitter_abs_s: f64,
    pub jitter_rel: f64,
    pub shimmer_abs_db: f64,
    pub shimmer_rel: f64,
    /// Harmonics over noise, from the mean fit between neighbouring cycles.
    pub hnr_db: f64,
    pub cycles: usize,
}

/// Sums over the pairs of neighbours that are close enough to count.
#[derive(Default)]
struct Steps {
    count: f64,
    size: f64,
    change: f64,
    change_db: f64,
}

#[simd]
fn add_steps<S: Simd>(simd: S, values: &[f32], most_ratio: f32, steps: &mut Steps) {
    let [mut count, mut size, mut change, mut change_db] = [splat(simd, 0.0); 4];
    for at in (0..values.len() - MAX_LANES).step_by(Lanes::<S>::LEN) {
        let (before, now) = (load(simd, values, at), load(simd, values, at + 1));
        let (smaller, larger) = (before.min(now), before.max(now));
        let counted = smaller.simd_gt(0.0) & larger.simd_le(smaller * most_ratio);
        let weight = indicator(simd, counted);
        count += weight;
        size = (before + now).mul_add(weight * 0.5, size);
        change = (larger - smaller).mul_add(weight, change);
        change_db += decibels(simd, counted.select(larger / smaller, splat(simd, 1.0))) * 2.0;
    }
    steps.count += f64::from(count.reduce_sum());
    steps.size += f64::from(size.reduce_sum());
    steps.change += f64::from(change.reduce_sum());
    steps.change_db += f64::from(change_db.reduce_sum());
}

/// Owns the buffers, which serve one segment after another.
#[derive(Default)]
pub struct Meter {
    samples: Vec<f32>,
    lengths: Vec<u8>,
    searches: Searches,
    cycles: Cycles,
}

impl Meter {
    #[inline(always)]
    pub fn measure<S: Simd>(
        &mut self,
        simd: S,
        signal: &Signal,
        pitch_hz: &[f32],
        frames: Range<usize>,
    ) -> Perturbation {
        let (mut periods, mut amplitudes, mut count, mut fit_sum) = (Steps::default(), Steps::default(), 0, 0.0);
        let mut stretches = runs_above(pitch_hz, 0.0, frames).peekable();
        while stretches.peek().is_some() {
            let mut used = 0;
            while let Some(stretch) = stretches.next_if(|_| used < BATCH_SAMPLES) {
                let span = sample_span(&stretch);
                let padded = used..used + span.len() + 2 * PAD;
                used = padded.end;
                self.samples.resize(used.max(self.samples.len()), 0.0);
                signal.read(span.start as isize - PAD as isize, &mut self.samples[padded.clone()]);
                cycles::point_upwards(simd, &mut self.samples[padded]);
                cycles::walk(simd, &self.samples[..used], &pitch_hz[stretch], &mut self.lengths, &mut self.searches);
            }
            cycles::find(simd, &self.samples, &mut self.searches, &mut self.cycles);
            add_steps(simd, &self.cycles.periods, MOST_PERIOD_RATIO, &mut periods);
            add_steps(simd, &self.cycles.amplitudes, MOST_AMPLITUDE_RATIO, &mut amplitudes);
            count += self.cycles.fits.iter().filter(|&&fit| fit > 0.0).count();
            fit_sum += self.cycles.fits.iter().copied().map(f64::from).sum::<f64>();
        }
        let mean_fit = (fit_sum / count as f64).clamp(0.0, 1.0 - 1e-5);
        Perturbation {
            jitter_abs_s: periods.change / periods.count / RATE_HZ as f64,
            jitter_rel: periods.change / periods.size,
            shimmer_abs_db: amplitudes.change_db / amplitudes.count,
            shimmer_rel: amplitudes.change / amplitudes.size,
            hnr_db: 10.0 * (mean_fit / (1.0 - mean_fit)).log10(),
            cycles: count,
        }
    }
}
