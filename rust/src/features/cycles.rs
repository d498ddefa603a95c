//! Glottal cycles in the waveform, with their periods and peak amplitudes.
//!
//! Each period is the shift at which one cycle best matches the next, which noise disturbs far less than the
//! position of a peak. The pitch track says where to look.

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::dsp::hops::transpose;
use crate::dsp::lanes::{Lanes, MAX_LANES, indicator, splat};
use crate::dsp::peaks::{SHIFTS, correlate, cosine_peak, highest_in};
use crate::frames::HOP;
use crate::frames::candidates::LOWEST_HZ;
use crate::signal::RATE_HZ;

/// Samples needed either side of a voiced stretch: more than any cycle and shift can reach.
pub const PAD: usize = 160;

const LONGEST_CYCLE: u8 = (RATE_HZ as f32 / LOWEST_HZ) as u8 + 1;
/// A cycle that matches the next worse than this is no cycle.
const LEAST_FIT: f32 = 0.3;
/// In a diplophonic voice, strong and weak pulses alternate, and the waveform repeats only after both. A cycle is
/// then the pair, as in Praat, whose default cost of an octave is this margin of correlation.
const LEAST_PAIR_ADVANTAGE: f32 = 0.01;
/// Random jitter can favour pairs by chance. So they must also remove much of the mismatch, over 0.8 s of probes.
const MOST_PAIR_MISMATCH: f32 = 0.6;
const PROBES_AVERAGED: usize = 41;
const PROBE: usize = 2 * HOP;

/// Where to look for one cycle.
#[derive(Clone, Copy)]
pub struct Search {
    /// Its row in `Cycles`.
    row: usize,
    pulse: usize,
    /// The period by the pitch track, in whole samples.
    length: usize,
    first_shift: usize,
}

impl Search {
    /// A pulse rings after its peak, so its cycle reaches further ahead than behind.
    #[inline(always)]
    fn start(self) -> usize {
        self.pulse - self.length * 3 / 8
    }
}

/// Cycles in order. All three values are 0 where none was found, and between voiced stretches.
#[derive(Default)]
pub struct Cycles {
    /// In samples.
    pub periods: Vec<f32>,
    pub amplitudes: Vec<f32>,
    /// The normalised correlation with the next cycle.
    pub fits: Vec<f32>,
}

/// Removes a padded stretch's own mean, and turns it so that its larger peaks point up.
#[simd]
pub fn point_upwards<S: Simd>(simd: S, samples: &mut [f32]) {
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

/// Goes from peak to peak through the padded stretch that ends `samples`, and adds a search for each.
/// `lengths` is scratch.
#[simd]
pub fn walk<S: Simd>(simd: S, samples: &[f32], pitch_hz: &[f32], lengths: &mut Vec<u8>, searches: &mut Vec<Search>) {
    let end = samples.len() - PAD;
    let start = end - pitch_hz.len() * HOP;
    let paired = paired_probes(simd, &samples[start - PAD..], pitch_hz);
    // Worked out beforehand, since each step of the walk would wait for its division.
    lengths.clear();
    lengths.extend(pitch_hz.iter().enumerate().map(|(frame, hertz)| {
        let pulses = 1 + u8::from(paired.get(frame * HOP / PROBE) == Some(&true));
        ((RATE_HZ as f32 / hertz * f32::from(pulses) + 0.5) as u8).min(LONGEST_CYCLE)
    }));
    let length_at = |position: usize| usize::from(lengths[((position - start) / HOP).min(lengths.len() - 1)]);
    let mut length = length_at(start);
    let mut pulse = highest_in(simd, samples, start..start + length);
    let mut row = searches.last().map_or(0, |last| last.row + 2);
    while pulse + length < end {
        let search = Search { row, pulse, length, first_shift: length - SHIFTS / 2 };
        searches.push(search);
        let next = search.start() + length..search.start() + 2 * length;
        (row, length, pulse) = (row + 1, length_at(pulse + length * 3 / 2), highest_in(simd, samples, next));
    }
}

/// For each 20 ms of a padded stretch, whether pulses come in pairs there. Short stretches give nothing.
#[simd]
fn paired_probes<S: Simd>(simd: S, samples: &[f32], pitch_hz: &[f32]) -> Vec<bool> {
    let count = pitch_hz.len() * HOP / PROBE;
    if count < PROBES_AVERAGED {
        return Vec::new();
    }
    let searches = |probe: usize| {
        let period = RATE_HZ as f32 / pitch_hz[probe * PROBE / HOP];
        // A pair that would be too long for a cycle is tried as a single pulse, and so has no advantage.
        let shifts = [period, if 2.0 * period < LONGEST_CYCLE.into() { 2.0 * period } else { period }];
        shifts.map(|shift| Search {
            row: 0,
            pulse: PAD + probe * PROBE,
            length: PROBE,
            first_shift: shift as usize - 3,
        })
    };
    let mut mismatches = Vec::with_capacity(2 * count);
    for block in (0..count).flat_map(searches).collect::<Vec<_>>().chunks(Lanes::<S>::LEN) {
        mismatches.extend_from_slice(&(-examine(simd, samples, block).fit + 1.0).as_slice()[..block.len()]);
    }
    let is_paired = |probe: usize| {
        let first = probe.saturating_sub(PROBES_AVERAGED / 2).min(count - PROBES_AVERAGED);
        let near = &mismatches.as_chunks::<2>().0[first..first + PROBES_AVERAGED];
        let [single, pair] = near.iter().fold([0.0; 2], |sums, both| [sums[0] + both[0], sums[1] + both[1]]);
        single - pair > LEAST_PAIR_ADVANTAGE * PROBES_AVERAGED as f32 && pair < MOST_PAIR_MISMATCH * single
    };
    (0..count).map(is_paired).collect()
}

/// Carries out the searches, and empties their list.
#[simd]
pub fn find<S: Simd>(simd: S, samples: &[f32], searches: &mut Vec<Search>, cycles: &mut Cycles) {
    let rows = searches.last().map_or(0, |last| last.row + 1);
    for values in [&mut cycles.periods, &mut cycles.amplitudes, &mut cycles.fits] {
        values.clear();
        values.resize(rows + MAX_LANES + 1, 0.0);
    }
    // A correlation that still rises at the edge of the shifts tried is followed, for about a quarter of a period.
    for round in 0.. {
        let mut unsettled = 0;
        for first in (0..searches.len()).step_by(Lanes::<S>::LEN) {
            let block = first..searches.len().min(first + Lanes::<S>::LEN);
            let found = examine(simd, samples, &searches[block.clone()]);
            let accepted = indicator(simd, found.rises.simd_eq(0.0) & found.fit.simd_gt(LEAST_FIT));
            let (period, amplitude, fit) = (found.period * accepted, found.amplitude * accepted, found.fit * accepted);
            for (lane, index) in block.enumerate() {
                let (search, rises) = (searches[index], found.rises[lane] as isize);
                (cycles.periods[search.row], cycles.amplitudes[search.row]) = (period[lane], amplitude[lane]);
                cycles.fits[search.row] = fit[lane];
                let first_shift = search.first_shift.wrapping_add_signed(rises * (SHIFTS as isize - 3));
                searches[unsettled] = Search { first_shift, ..search };
                unsettled += usize::from((rises != 0) & (24 * round <= search.length));
            }
        }
        searches.truncate(unsettled);
        if searches.is_empty() {
            return;
        }
    }
}

/// A search per lane.
struct Found<S: Simd> {
    period: Lanes<S>,
    amplitude: Lanes<S>,
    fit: Lanes<S>,
    /// 1 or -1 if the best shift was the last or the first one tried, and otherwise 0.
    rises: Lanes<S>,
}

/// Each search fills a row. Transposed, the rows are evaluated together, with no branch that could be mispredicted.
#[simd]
fn examine<S: Simd>(simd: S, samples: &[f32], searches: &[Search]) -> Found<S> {
    const ROW: usize = 32;
    const PRODUCTS: usize = 0;
    const ENERGIES: usize = PRODUCTS + SHIFTS;
    const AROUND_PULSE: usize = ENERGIES + SHIFTS;
    const OWN_ENERGY: usize = AROUND_PULSE + 8;
    const FIRST_SHIFT: usize = OWN_ENERGY + 4;
    let mut rows = [[0.0; ROW]; MAX_LANES];
    for (search, row) in searches.iter().zip(&mut rows) {
        let sums = correlate(simd, &samples[search.start()..], search.length, search.first_shift);
        sums.products.store_slice(&mut row[PRODUCTS..ENERGIES]);
        sums.shifted_energies.store_slice(&mut row[ENERGIES..AROUND_PULSE]);
        row[AROUND_PULSE..OWN_ENERGY].copy_from_slice(&samples[search.pulse - 3..][..8]);
        sums.own_energy.store_slice(&mut row[OWN_ENERGY..FIRST_SHIFT]);
        row[FIRST_SHIFT] = f32::from(search.first_shift as u8);
    }
    let mut all = [splat(simd, 0.0); ROW];
    transpose(simd, rows.as_flattened(), &mut all);

    let own_energy = all[OWN_ENERGY] + all[OWN_ENERGY + 1] + all[OWN_ENERGY + 2] + all[OWN_ENERGY + 3];
    let mut fits = [splat(simd, 0.0); SHIFTS];
    for (shift, fit) in fits.iter_mut().enumerate() {
        *fit = all[PRODUCTS + shift] / (all[ENERGIES + shift] * own_energy).max(1e-36).sqrt();
    }
    let (mut best, mut around) = (splat(simd, 1.0), [fits[0], fits[1], fits[2]]);
    for shift in 2..SHIFTS - 1 {
        let better = fits[shift].simd_gt(around[1]);
        best = better.select(splat(simd, shift as f32), best);
        for (n, kept) in around.iter_mut().enumerate() {
            *kept = better.select(fits[shift - 1 + n], *kept);
        }
    }
    let (offset, fit) = cosine_peak::<S>(around);
    let (first, last) = (fits[0], fits[SHIFTS - 1]);
    let rises = indicator(simd, first.max(last).simd_gt(around[1])).copysign(last - first);

    // The height is read below about 2 kHz. Higher up, noise and the edge of the band would set it.
    let mut smoothed = [splat(simd, 0.0); 3];
    for (n, value) in smoothed.iter_mut().enumerate() {
        let near = &all[AROUND_PULSE + n + 1..];
        *value = (near[0] + near[2]).mul_add(0.25, near[1] * 0.5);
    }
    Found {
        period: all[FIRST_SHIFT] + best + offset,
        amplitude: cosine_peak::<S>(smoothed).1,
        fit: fit.min(1.0),
        rises,
    }
}
