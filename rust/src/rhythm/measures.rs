//! The seven measures of one window of the envelope.

use std::f64::consts::PI;

use super::WINDOW;
use super::emd::Emd;
use super::hilbert::Hilbert;
use super::spectrum::Spectrum;

pub const MEASURES: [&str; 7] =
    ["power_ratio", "centroid", "imf_ratio", "imf1_freq_mean", "imf1_freq_std", "imf2_freq_mean", "imf2_freq_std"];

/// The share of the window that the Tukey taper covers, both ends together.
const TAPERED_SHARE: f64 = 0.1;
/// Less modulation than this is the filters' rounding error.
const MIN_DEPTH: f64 = 1e-4;
/// A smaller envelope is digital silence.
const MIN_LEVEL: f64 = 1e-20;

pub struct Measurer {
    taper: [f64; WINDOW],
    spectrum: Spectrum,
    emd: Emd,
    hilbert: Hilbert,
}

impl Measurer {
    pub fn new() -> Self {
        let taper = std::array::from_fn(|i| {
            let from_end = i.min(WINDOW - 1 - i) as f64 / (WINDOW - 1) as f64;
            0.5 - 0.5 * (PI * (2.0 * from_end / TAPERED_SHARE).min(1.0)).cos()
        });
        Self { taper, spectrum: Spectrum::new(), emd: Emd::default(), hilbert: Hilbert::new() }
    }

    /// The values of [`MEASURES`]. A flat envelope has none, and a slow one may lack a mode.
    pub fn measure(&mut self, envelope: [f64; WINDOW]) -> [f64; MEASURES.len()] {
        let Some(mut rest) = self.normalise(envelope) else {
            return [f64::NAN; MEASURES.len()];
        };
        let [power_ratio, centroid_hz] = self.spectrum.power_ratio_and_centroid(&rest);
        let [size1, mean1_hz, std1_hz] = self.take_mode(&mut rest);
        let [size2, mean2_hz, std2_hz] = self.take_mode(&mut rest);
        [power_ratio, centroid_hz, size2 / size1, mean1_hz, std1_hz, mean2_hz, std2_hz]
    }

    fn normalise(&self, envelope: [f64; WINDOW]) -> Option<[f64; WINDOW]> {
        let mean = envelope.iter().sum::<f64>() / WINDOW as f64;
        let peak = envelope.iter().map(|value| (value - mean).abs()).fold(0.0, f64::max);
        (mean > MIN_LEVEL && peak > MIN_DEPTH * mean)
            .then(|| std::array::from_fn(|i| (envelope[i] - mean) / peak * self.taper[i]))
    }

    /// Takes the fastest mode out of `rest`: its summed magnitude, and the mean and SD of its frequency.
    fn take_mode(&mut self, rest: &mut [f64; WINDOW]) -> [f64; 3] {
        self.emd.take_mode(rest).map_or([f64::NAN; 3], |mode| {
            let [mean_hz, std_hz] = self.hilbert.frequency_mean_and_std(&mode);
            [mode.iter().map(|value| value.abs()).sum(), mean_hz, std_hz]
        })
    }
}
