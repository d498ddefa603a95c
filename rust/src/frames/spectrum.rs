//! The closed-form features: RMS, zero crossings, extremes, Mel bands, and the band levels and LSFs of the VAD.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{FRAME_LENGTH, HOP, MEL_BANDS, column};
use crate::dsp::columns::Columns;
use crate::dsp::fft128::{Complex, Fft128, POINTS, Phasor};
use crate::dsp::hops::{later, transpose};
use crate::dsp::lanes::{Lanes, MAX_LANES, decibels, indicator, splat};
use crate::dsp::lsf::{self, ORDER};
use crate::dsp::mel::{self, Slope};
use crate::signal::{RATE_HZ, Signal};

/// The VAD's wide bands, as the Mel corner at which each ends: narrow where the first harmonics lie.
const BAND_ENDS: [usize; 8] = [1, 2, 3, 5, 7, 9, 12, 15];
pub const BANDS: usize = BAND_ENDS.len();

/// The level of a signal whose RMS is 1: half of the 256 bins, times the energy of the window.
pub const FULL_SCALE_DB: f32 = 40.05;

pub fn mel_corners_hz() -> Vec<f64> {
    mel::corners_hz(MEL_BANDS, 50.0..4000.0)
}

struct Plan {
    fft: Fft128,
    /// Half a Hamming window, which undoes the factor 2 of `Complex::unpack`.
    window: [f32; 2 * POINTS],
    bins: [Bin; POINTS + 1],
    slopes: Vec<Slope>,
}

struct Bin {
    twiddle: Phasor,
    /// What a DC level leaks into this bin, per unit of bin 0.
    leak: Phasor,
    /// cos(lag·ω) from lag 1 on: the power spectrum's weights in the autocorrelation.
    cosines: [f32; ORDER],
}

static PLAN: LazyLock<Plan> = LazyLock::new(|| {
    let hamming = |n: usize| 0.54 - 0.46 * (TAU * n as f64 / (FRAME_LENGTH - 1) as f64).cos();
    let window_sum: f64 = (0..FRAME_LENGTH).map(hamming).sum();
    let bin = |k: usize| {
        let turns = k as f64 / (2 * POINTS) as f64;
        // The window is symmetric, so its transform is a real value times a delay.
        let centre = (FRAME_LENGTH - 1) as f64 / 2.0;
        let leak: f64 = (0..FRAME_LENGTH).map(|n| hamming(n) * (TAU * turns * (n as f64 - centre)).cos()).sum();
        Bin {
            twiddle: Phasor::new(1.0, turns),
            leak: Phasor::new(leak / window_sum, turns * centre),
            cosines: std::array::from_fn(|lag| Phasor::new(1.0, turns * (lag + 1) as f64).re),
        }
    };
    Plan {
        fft: Fft128::default(),
        window: std::array::from_fn(|n| if n < FRAME_LENGTH { hamming(n) as f32 / 2.0 } else { 0.0 }),
        bins: std::array::from_fn(bin),
        slopes: mel::slopes(&mel_corners_hz(), RATE_HZ as f64 / (2 * POINTS) as f64),
    }
});

/// Running totals over part of a frame.
#[derive(Clone, Copy)]
struct Totals<S: Simd> {
    squares: Lanes<S>,
    max: Lanes<S>,
    min: Lanes<S>,
    crossings: Lanes<S>,
}

impl<S: Simd> Totals<S> {
    #[inline(always)]
    fn of(simd: S, samples: &[Lanes<S>]) -> Self {
        let first = samples[0];
        let mut totals = Self { squares: first * first, max: first, min: first, crossings: splat(simd, 0.0) };
        for pair in samples.windows(2) {
            let x = pair[1];
            totals =
                totals.and(simd, pair[0], x, Self { squares: x * x, max: x, min: x, crossings: splat(simd, -0.0) });
        }
        totals
    }

    /// Appends a part that starts with `first` to one that ends with `last`.
    #[inline(always)]
    fn and(self, simd: S, last: Lanes<S>, first: Lanes<S>, other: Self) -> Self {
        let crossed = last.simd_lt(0.0) ^ first.simd_lt(0.0);
        Self {
            squares: self.squares + other.squares,
            max: self.max.max(other.max),
            min: self.min.min(other.min),
            crossings: self.crossings + other.crossings + indicator(simd, crossed),
        }
    }

    #[inline(always)]
    fn later(self, next: Self, hops: usize) -> Self {
        Self {
            squares: later::<S>(self.squares, next.squares, hops),
            max: later::<S>(self.max, next.max, hops),
            min: later::<S>(self.min, next.min, hops),
            crossings: later::<S>(self.crossings, next.crossings, hops),
        }
    }
}

/// A hop per lane. A frame is two and a half of them.
struct Hops<S: Simd> {
    samples: [Lanes<S>; HOP],
    first_half: Totals<S>,
    whole: Totals<S>,
}

impl<S: Simd> Hops<S> {
    #[inline(always)]
    fn zeros(simd: S) -> Self {
        let samples = [splat(simd, 0.0); HOP];
        let totals = Totals::of(simd, &samples[..1]);
        Self { samples, first_half: totals, whole: totals }
    }
}

#[simd]
fn read_hops<S: Simd>(simd: S, signal: &Signal, frame: usize, scratch: &mut [f32], hops: &mut Hops<S>) {
    signal.read((frame * HOP) as isize, &mut scratch[..Lanes::<S>::LEN * HOP]);
    transpose(simd, scratch, &mut hops.samples);
    let (first, second) = hops.samples.split_at(HOP / 2);
    hops.first_half = Totals::of(simd, first);
    hops.whole = hops.first_half.and(simd, first[HOP / 2 - 1], second[0], Totals::of(simd, second));
}

#[simd]
pub fn measure<S: Simd>(simd: S, signal: &Signal, table: &mut Columns) {
    let (lanes, plan) = (Lanes::<S>::LEN, &*PLAN);
    let mut scratch = [0.0; MAX_LANES * HOP];
    let (mut now, mut next) = (&mut Hops::zeros(simd), &mut Hops::zeros(simd));
    let mut work = [Complex::zero(simd); POINTS];
    let mut spectrum = [Complex::zero(simd); _];
    read_hops(simd, signal, 0, &mut scratch, next);
    for frame in (0..table.rows()).step_by(lanes) {
        std::mem::swap(&mut now, &mut next);
        read_hops(simd, signal, frame + lanes, &mut scratch, next);
        store_waveform_features(simd, now, next, table, frame);
        transform(simd, plan, now, next, &mut work, &mut spectrum);
        let predictor = lsf::predictor(simd, &store_bands(simd, plan, &spectrum, table, frame));
        for (index, &lsf) in predictor.lsf.iter().enumerate() {
            table.store(simd, column::LSF + index, frame, lsf);
        }
        table.store(simd, column::RESIDUAL_DB, frame, decibels(simd, predictor.residual));
    }
    table.clear_margins();
}

#[inline(always)]
fn sample<S: Simd>(now: &Hops<S>, next: &Hops<S>, hop: usize, n: usize) -> Lanes<S> {
    later::<S>(now.samples[n], next.samples[n], hop)
}

#[inline(always)]
fn store_waveform_features<S: Simd>(simd: S, now: &Hops<S>, next: &Hops<S>, table: &mut Columns, frame: usize) {
    let totals = (now.whole)
        .and(simd, sample(now, next, 0, HOP - 1), sample(now, next, 1, 0), now.whole.later(next.whole, 1))
        .and(simd, sample(now, next, 1, HOP - 1), sample(now, next, 2, 0), now.first_half.later(next.first_half, 2));
    table.store(simd, column::RMS, frame, (totals.squares / FRAME_LENGTH as f32).sqrt());
    table.store(simd, column::ZCR, frame, totals.crossings / (FRAME_LENGTH - 1) as f32);
    table.store(simd, column::AMP_MAX, frame, totals.max);
    table.store(simd, column::AMP_MIN, frame, totals.min);
}

type Spectrum<S> = [Complex<S>; POINTS + 1];

/// A real transform of 256 points as a complex one of 128: even samples are real parts, and odd ones imaginary.
#[simd]
fn transform<S: Simd>(
    simd: S,
    plan: &Plan,
    now: &Hops<S>,
    next: &Hops<S>,
    work: &mut [Complex<S>; POINTS],
    spectrum: &mut Spectrum<S>,
) {
    plan.fft.run(
        work,
        #[inline(always)]
        |group, i| {
            if 16 * group >= FRAME_LENGTH {
                return Complex::zero(simd);
            }
            let (hop, n, window) = (16 * group / HOP, 16 * group % HOP + 2 * i, &plan.window[16 * group + 2 * i..]);
            Complex { re: sample(now, next, hop, n) * window[0], im: sample(now, next, hop, n + 1) * window[1] }
        },
        #[inline(always)]
        |k, bin, mirror| {
            let (even, odd) = bin.unpack(mirror);

            let odd = odd.times(plan.bins[k].twiddle);
            spectrum[k] = even + odd;
            spectrum[POINTS - k] = Complex { re: even.re - odd.re, im: odd.im - even.im };
        },
    );
}

/// Also returns the autocorrelation, whose sums cost nothing while the square roots are waited for.
#[simd]
fn store_bands<S: Simd>(
    simd: S,
    plan: &Plan,
    spectrum: &Spectrum<S>,
    table: &mut Columns,
    frame: usize,
) -> [Lanes<S>; ORDER + 1] {
    let mut autocorrelation = [splat(simd, 0.0); ORDER + 1];
    let (zero, minus_dc) = (splat(simd, 0.0), -spectrum[0].re);
    let (mut risen, mut band_power, mut total_power, mut band) = (zero, zero, zero, 0);
    for (index, slope) in plan.slopes.iter().enumerate() {
        let (mut whole, mut rising, mut power) = (zero, zero, zero);
        let bins = spectrum[slope.bins.clone()].iter().zip(&plan.bins[slope.bins.clone()]);
        for ((value, bin), &weight) in bins.zip(&slope.rising) {
            let magnitude = value.power().sqrt();
            let (re, im) = (minus_dc.mul_add(bin.leak.re, value.re), minus_dc.mul_add(bin.leak.im, value.im));
            let without_dc = Complex::<S> { re, im }.power();
            whole += magnitude;
            rising = magnitude.mul_add(weight, rising);
            power += without_dc;
            for (sum, &cosine) in autocorrelation[1..].iter_mut().zip(&bin.cosines) {
                *sum = without_dc.mul_add(cosine, *sum);
            }
        }
        if index > 0 {
            table.store(simd, column::MEL + index - 1, frame, risen + (whole - rising));
        }
        risen = rising;
        band_power += power;
        if index + 1 == BAND_ENDS[band] {
            table.store(simd, column::BAND_DB + band, frame, decibels(simd, band_power));
            (total_power, band_power, band) = (total_power + band_power, zero, band + 1);
        }
    }
    table.store(simd, column::LEVEL_DB, frame, decibels(simd, total_power));
    autocorrelation[0] = total_power;
    autocorrelation
}
