//! Jitter and shimmer from glottal cycles.
//!
//! Each period is the shift at which one cycle's waveform best matches the next, which noise disturbs far less
//! than the position of a peak. The pitch track says where to look.

use std::ops::Range;

use fearless_simd::{f32x8, f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::runs_above;
use crate::dsp::lanes::inlined;
use crate::dsp::peaks::{INTERPOLATOR, Match, SHIFTS, correlate, height, highest_in, peak};
use crate::frames::candidates::LOWEST_HZ;
use crate::frames::{HOP, sample_span};
use crate::signal::{RATE_HZ, Signal};

const LONGEST_CYCLE: u8 = (RATE_HZ as f32 / LOWEST_HZ) as u8 + 1;
/// In a diplophonic voice, strong and weak pulses alternate and the waveform repeats only after both. A cycle is
/// then the pair, as in Praat, whose default cost of an octave is this margin. It is tested every so many pulses.
const LEAST_PAIR_ADVANTAGE: f32 = 0.01;
const PROBE_PULSES: i32 = 16;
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

/// One glottal cycle, as positions in its voiced stretch.
#[derive(Clone, Copy)]
struct Cycle {
    pulse: usize,
    /// By the pitch track, in whole samples.
    length: usize,
}

impl Cycle {
    /// A pulse rings after its peak, so its cycle reaches further ahead than behind.
    #[inline(always)]
    fn start(self) -> usize {
        self.pulse - self.length * 3 / 8
    }
}

/// Owns the buffers for one voiced stretch.
#[derive(Default)]
pub struct CycleFinder {
    samples: Vec<f32>,
    cycles: Vec<Cycle>,
    fits: Vec<[f32; SHIFTS]>,
    matches: Vec<Option<Match>>,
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
            walk(simd, &self.samples, &pitch_hz[run], &mut self.cycles);
            compare(simd, self, &mut totals);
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

/// Finds the cycles of one voiced stretch, from peak to peak.
#[simd]
fn walk<S: Simd>(simd: S, samples: &[f32], pitch_hz: &[f32], cycles: &mut Vec<Cycle>) {
    let period_at = |position: usize| RATE_HZ as f32 / pitch_hz[((position - PAD) / HOP).min(pitch_hz.len() - 1)];
    let (mut pair_advantage, mut pulses_per_cycle, mut until_probe) = (0.0, 1, PROBE_PULSES);
    let mut period = period_at(PAD);
    let mut pulse = highest_in(simd, samples, PAD..PAD + period as usize);
    cycles.clear();
    loop {
        if until_probe <= 0 {
            pair_advantage = (pair_advantage + advantage_of_pairs(simd, samples, pulse, period)) / 2.0;
            (pulses_per_cycle, until_probe) = (if pair_advantage > LEAST_PAIR_ADVANTAGE { 2 } else { 1 }, PROBE_PULSES);
        }
        until_probe -= pulses_per_cycle;
        let cycle =
            Cycle { pulse, length: usize::from(((period * pulses_per_cycle as f32 + 0.5) as u8).min(LONGEST_CYCLE)) };
        if pulse + cycle.length >= samples.len() - PAD {
            return;
        }
        cycles.push(cycle);
        period = period_at(pulse + cycle.length * 3 / 2);
        pulse = highest_in(simd, samples, cycle.start() + cycle.length..cycle.start() + 2 * cycle.length);
    }
}

/// How much better the waveform repeats after two pulses than after one.
#[simd]
fn advantage_of_pairs<S: Simd>(simd: S, samples: &[f32], pulse: usize, period: f32) -> f32 {
    let pair = Cycle { pulse, length: (2.0 * period + 0.5) as usize };
    if pair.length > LONGEST_CYCLE.into() || pulse + pair.length >= samples.len() - PAD {
        return 0.0;
    }
    let fit_at = inlined(
        #[inline(always)]
        |shift: usize| {
            let fits = correlations(simd, samples, pair, shift - SHIFTS / 2);
            peak(fits, shift - SHIFTS / 2).map_or(fits.reduce_max(), |found| found.fit)
        },
    );
    fit_at(pair.length) - fit_at(pair.length / 2)
}

/// Adds the stretch's periods and amplitudes. Three short loops run faster than one long one, as cycles overlap.
#[simd]
fn compare<S: Simd>(simd: S, finder: &mut CycleFinder, totals: &mut Totals) {
    let CycleFinder { samples, cycles, fits, matches } = finder;
    fits.clear();
    for &cycle in cycles.iter() {
        fits.push(correlations(simd, samples, cycle, cycle.length - SHIFTS / 2).to_array());
    }
    matches.clear();
    for (&cycle, fits) in cycles.iter().zip(fits) {
        let (fits, first) = (f32x8::from_slice(simd, fits), cycle.length - SHIFTS / 2);
        matches.push(match peak(fits, first) {
            None => peak_further_out(simd, samples, cycle, fits[0] < fits[SHIFTS - 1]),
            found => found,
        });
    }
    let interpolator = &*INTERPOLATOR;
    let (mut period_before, mut amplitude_before) = (0.0, 0.0);
    for (cycle, found) in cycles.iter().zip(matches) {
        let (mut period, mut amplitude) = (0.0, 0.0);
        if let Some(found) = found.filter(|found| found.fit > LEAST_MATCH) {
            totals.cycles += 1;
            totals.matches += f64::from(found.fit);
            (period, amplitude) =
                (found.period, height(simd, interpolator, &samples[cycle.pulse - 4..cycle.pulse + 5]));
        }
        totals.periods.add(period_before, period, MOST_PERIOD_RATIO);
        totals.amplitudes.add(amplitude_before, amplitude, MOST_AMPLITUDE_RATIO);
        (period_before, amplitude_before) = (period, amplitude);
    }
}

/// Follows a correlation that still rises at the edge of the shifts tried, for about a quarter of a period.
#[simd]
fn peak_further_out<S: Simd>(simd: S, samples: &[f32], cycle: Cycle, longer: bool) -> Option<Match> {
    for tries in 1..=cycle.length / 24 + 1 {
        let (centred, distance) = (cycle.length - SHIFTS / 2, tries * (SHIFTS - 3));
        let first = if longer { centred + distance } else { centred - distance };
        if let Some(found) = peak(correlations(simd, samples, cycle, first), first) {
            return Some(found);
        }
    }
    None
}

#[inline(always)]
fn correlations<S: Simd>(simd: S, samples: &[f32], cycle: Cycle, first_shift: usize) -> f32x8<S> {
    let samples = &samples[cycle.start()..];
    correlate(simd, &samples[..cycle.length], &samples[first_shift..][..cycle.length + SHIFTS])
}
