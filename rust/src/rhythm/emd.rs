//! Empirical mode decomposition (Huang et al. 1998), one intrinsic mode function at a time.

use super::WINDOW;
use super::spline::{Knot, Spline};

/// Sifting stops once a step removes less than this share of the energy.
const TOLERANCE: f64 = 0.1;
const MAX_SIFTS: usize = 100;
/// Extrema reflected about each end of the window, so that the splines need no extrapolation.
const MIRRORED: usize = 2;

#[derive(Default)]
pub struct Emd {
    extrema: Vec<Knot>,
    knots: Vec<Knot>,
    spline: Spline,
}

impl Emd {
    /// Subtracts the fastest mode from `rest` and returns it, or `None` when `rest` no longer oscillates.
    pub fn take_mode(&mut self, rest: &mut [f64; WINDOW]) -> Option<[f64; WINDOW]> {
        let mut mode = *rest;
        let mut removed_share = self.sift(&mut mode)?;
        for _ in 1..MAX_SIFTS {
            if removed_share < TOLERANCE {
                break;
            }
            removed_share = self.sift(&mut mode).unwrap_or(0.0);
        }
        rest.iter_mut().zip(&mode).for_each(|(value, part)| *value -= part);
        Some(mode)
    }

    /// Subtracts the mean of the upper and lower envelopes. Returns that mean's energy over the input's.
    fn sift(&mut self, values: &mut [f64; WINDOW]) -> Option<f64> {
        let upper = self.through_extrema(values, |a, b| a > b)?;
        let lower = self.through_extrema(values, |a, b| a < b)?;
        let (mut energy, mut removed) = (0.0, 0.0);
        for (i, value) in values.iter_mut().enumerate() {
            let mean = 0.5 * (upper[i] + lower[i]);
            energy += *value * *value;
            removed += mean * mean;
            *value -= mean;
        }
        Some(removed / energy)
    }

    /// The spline through the values that are `beyond` their neighbours, if there are any.
    fn through_extrema(&mut self, values: &[f64; WINDOW], beyond: impl Fn(f64, f64) -> bool) -> Option<[f64; WINDOW]> {
        let is_extremum = |&i: &usize| beyond(values[i], values[i - 1]) & !beyond(values[i + 1], values[i]);
        self.extrema.clear();
        self.extrema.extend((1..WINDOW - 1).filter(is_extremum).map(|i| Knot { at: i as i32, value: values[i] }));
        if self.extrema.is_empty() {
            return None;
        }
        let mirror = |end: usize| move |knot: &Knot| Knot { at: 2 * end as i32 - knot.at, ..*knot };
        self.knots.clear();
        self.knots.extend(self.extrema.iter().take(MIRRORED).rev().map(mirror(0)));
        self.knots.extend(&self.extrema);
        self.knots.extend(self.extrema.iter().rev().take(MIRRORED).map(mirror(WINDOW - 1)));
        Some(self.spline.interpolate(&self.knots))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rhythm::sine;

    #[test]
    fn separates_two_sines_fastest_first() {
        let (fast, slow) = (sine(6.0), sine(1.5));
        let (mut emd, mut rest) = (Emd::default(), std::array::from_fn(|i| fast[i] + slow[i]));
        // The ends of the window disturb a slow mode further in than a fast one.
        for (expected, tolerance) in [(fast, 0.02), (slow, 0.3)] {
            let mode = emd.take_mode(&mut rest).unwrap();
            let worst = (40..120).map(|i| (mode[i] - expected[i]).abs()).fold(0.0, f64::max);
            assert!(worst < tolerance, "{worst}");
        }
    }

    #[test]
    fn a_trend_or_a_single_hump_has_no_mode() {
        assert!(Emd::default().take_mode(&mut std::array::from_fn(|i| i as f64)).is_none());
        assert!(Emd::default().take_mode(&mut sine(0.2)).is_none());
    }
}
