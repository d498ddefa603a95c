//! A 128-point complex transform of a frame per lane.
//!
//! rustfft vectorises within one transform, so frames would have to leave their lanes and come back three times
//! each. This is the only size that has its own kernel, and rustfft is its test oracle.

use std::f32::consts::FRAC_1_SQRT_2;
use std::f64::consts::TAU;
use std::ops::{Add, Sub};

use fearless_simd::prelude::*;

use super::lanes::{Lanes, inlined, splat};

pub const POINTS: usize = 128;

#[derive(Clone, Copy)]
pub struct Complex<S: Simd> {
    pub re: Lanes<S>,
    pub im: Lanes<S>,
}

/// A constant that is the same in every lane.
#[derive(Clone, Copy)]
pub struct Phasor {
    pub re: f32,
    pub im: f32,
}

impl Phasor {
    /// `size · exp(-2πi·turns)`
    pub fn new(size: f64, turns: f64) -> Self {
        Self { re: (size * (TAU * turns).cos()) as f32, im: (-size * (TAU * turns).sin()) as f32 }
    }
}

impl<S: Simd> Complex<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self { re: splat(simd, 0.0), im: splat(simd, 0.0) }
    }

    #[inline(always)]
    pub fn times(self, Phasor { re, im }: Phasor) -> Self {
        Self { re: self.re.mul_sub(re, self.im * im), im: self.re.mul_add(im, self.im * re) }
    }

    #[inline(always)]
    pub fn power(self) -> Lanes<S> {
        self.re.mul_add(self.re, self.im * self.im)
    }

    /// Bins `k` and `128 - k` of the transform of `a + ib` give twice bin `k` of `a`'s and of `b`'s.
    #[inline(always)]
    pub fn unpack(self, mirror: Self) -> (Self, Self) {
        (
            Self { re: self.re + mirror.re, im: self.im - mirror.im },
            Self { re: self.im + mirror.im, im: mirror.re - self.re },
        )
    }

    #[inline(always)]
    fn quarter_turn(self) -> Self {
        Self { re: self.im, im: -self.re }
    }

    #[inline(always)]
    fn eighth_turn(self) -> Self {
        Self { re: (self.re + self.im) * FRAC_1_SQRT_2, im: (self.im - self.re) * FRAC_1_SQRT_2 }
    }
}

impl<S: Simd> Add for Complex<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<S: Simd> Sub for Complex<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

#[inline(always)]
fn dft4<S: Simd>([a, b, c, d]: [Complex<S>; 4]) -> [Complex<S>; 4] {
    let (sum, difference, odd_sum, odd_difference) = (a + c, a - c, b + d, (b - d).quarter_turn());
    [sum + odd_sum, difference + odd_difference, sum - odd_sum, difference - odd_difference]
}

#[inline(always)]
fn dft8<S: Simd>(even: [Complex<S>; 4], odd: [Complex<S>; 4]) -> [Complex<S>; 8] {
    let (e, o) = (dft4(even), dft4(odd));
    let o = [o[0], o[1].eighth_turn(), o[2].quarter_turn(), o[3].eighth_turn().quarter_turn()];
    [e[0] + o[0], e[1] + o[1], e[2] + o[2], e[3] + o[3], e[0] - o[0], e[1] - o[1], e[2] - o[2], e[3] - o[3]]
}

pub struct Fft128 {
    twiddles: [[Phasor; 16]; 8],
}

impl Default for Fft128 {
    fn default() -> Self {
        let twiddles =
            std::array::from_fn(|i| std::array::from_fn(|p| Phasor::new(1.0, (i * p) as f64 / POINTS as f64)));
        Self { twiddles }
    }
}

impl Fft128 {
    /// Eight transforms of 16 points, then 16 of 8. Point `8·group + i` is `input(group, i)`.
    ///
    /// The input is a function so that windowing fuses with the first pass. It must be `#[inline(always)]`:
    /// each group is then a constant, and tests on it cost nothing.
    #[inline(always)]
    pub fn run<S: Simd>(&self, input: impl Fn(usize, usize) -> Complex<S>, out: &mut [Complex<S>; POINTS]) {
        let [w1, w3, w9] = [self.twiddles[1][8], self.twiddles[3][8], self.twiddles[6][12]];
        for (i, twiddles) in self.twiddles.iter().enumerate() {
            let a = dft4([input(0, i), input(4, i), input(8, i), input(12, i)]);
            let b = dft4([input(1, i), input(5, i), input(9, i), input(13, i)]);
            let c = dft4([input(2, i), input(6, i), input(10, i), input(14, i)]);
            let d = dft4([input(3, i), input(7, i), input(11, i), input(15, i)]);
            let out = &mut out[16 * i..][..16];
            let mut finish = inlined(
                #[inline(always)]
                |p: usize, inputs| {
                    for (q, bin) in dft4(inputs).into_iter().enumerate() {
                        out[p + 4 * q] = if p + q == 0 { bin } else { bin.times(twiddles[p + 4 * q]) };
                    }
                },
            );
            finish(0, [a[0], b[0], c[0], d[0]]);
            finish(1, [a[1], b[1].times(w1), c[1].eighth_turn(), d[1].times(w3)]);
            finish(2, [a[2], b[2].eighth_turn(), c[2].quarter_turn(), d[2].eighth_turn().quarter_turn()]);
            finish(3, [a[3], b[3].times(w3), c[3].eighth_turn().quarter_turn(), d[3].times(w9)]);
        }
        for p in 0..16 {
            let even = [out[p], out[p + 32], out[p + 64], out[p + 96]];
            let odd = [out[p + 16], out[p + 48], out[p + 80], out[p + 112]];
            for (q, bin) in dft8(even, odd).into_iter().enumerate() {
                out[p + 16 * q] = bin;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rustfft::FftPlanner;
    use rustfft::num_complex::Complex64;

    use super::*;
    use crate::dsp::lanes::on_every_level;

    fn check<S: Simd>(simd: S) {
        let value = |n: usize, lane: usize| ((n * n * 31 + lane * 17 + n * lane) % 101) as f32 / 50.0 - 1.0;
        let part = |n: usize| Lanes::<S>::from_fn(simd, |lane| value(n, lane));
        let mut bins = [Complex::zero(simd); POINTS];
        Fft128::default().run(|group, i| Complex { re: part(8 * group + i), im: part(8 * group + i + 200) }, &mut bins);
        for lane in 0..Lanes::<S>::LEN {
            let mut expected: Vec<_> =
                (0..POINTS).map(|n| Complex64::new(value(n, lane).into(), value(n + 200, lane).into())).collect();
            FftPlanner::new().plan_fft_forward(POINTS).process(&mut expected);
            for (bin, expected) in bins.iter().zip(expected) {
                assert!((Complex64::new(bin.re[lane].into(), bin.im[lane].into()) - expected).norm() < 2e-5);
            }
        }
    }

    #[test]
    fn matches_rustfft_in_every_lane() {
        on_every_level!(simd => check(simd));
    }
}
