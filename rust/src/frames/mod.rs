//! The 23 features of every frame, in five passes over the recording.
//!
//! 1. `spectrum`: everything that has a closed form.
//! 2. `background`: the noise floor, the speech level, and which frames are plain silence. Later passes skip those.
//! 3. `candidates`: four possible pitches, at every second frame.
//! 4. `scorer` and `tracking`: the best path through them, filled in for the frames between.
//! 5. `evidence` and `detector`: whether each frame is speech, voiced, a tone or music.

pub mod background;
pub mod candidates;
pub mod detector;
pub mod evidence;
pub mod fitting;
pub mod scorer;
pub mod spectrum;
pub mod tracking;
mod weights;

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use crate::dsp::columns::Columns;
use crate::signal::{RATE_HZ, Signal};

pub const HOP: usize = 80;
pub const FRAME_LENGTH: usize = 200;
pub const FRAMES_PER_S: usize = RATE_HZ / HOP;
pub const MEL_BANDS: usize = 14;

pub const NAMES: [&str; column::MEL + MEL_BANDS] = [
    "pitch_hz",
    "voicing_prob",
    "rms",
    "zcr",
    "amp_max",
    "amp_min",
    "vad_fuzzy",
    "vad_smoothed",
    "vad_binary",
    "mel_01",
    "mel_02",
    "mel_03",
    "mel_04",
    "mel_05",
    "mel_06",
    "mel_07",
    "mel_08",
    "mel_09",
    "mel_10",
    "mel_11",
    "mel_12",
    "mel_13",
    "mel_14",
];

/// Where each value lies in the table: those of `NAMES` first, then what the passes hand to each other.
pub mod column {
    use super::MEL_BANDS;

    use super::spectrum::BANDS;
    use crate::dsp::lsf::ORDER;

    pub const PITCH_HZ: usize = 0;
    pub const VOICING_PROB: usize = 1;
    pub const RMS: usize = 2;
    pub const ZCR: usize = 3;
    pub const AMP_MAX: usize = 4;
    pub const AMP_MIN: usize = 5;
    pub const VAD_FUZZY: usize = 6;
    pub const VAD_SMOOTHED: usize = 7;
    pub const VAD_BINARY: usize = 8;
    pub const MEL: usize = 9;

    /// Power in wide Mel bands, and then in all of them, without the frame's own DC level.
    pub const BAND_DB: usize = MEL + MEL_BANDS;
    pub const LEVEL_DB: usize = BAND_DB + BANDS;
    pub const LSF: usize = LEVEL_DB + 1;
    pub const RESIDUAL_DB: usize = LSF + ORDER;
    /// 0 in plain silence, else 1.
    pub const AUDIBLE: usize = RESIDUAL_DB + 1;
    /// The tracked candidate, whether or not the frame is voiced: see `candidates::step`.
    pub const OCTAVE: usize = AUDIBLE + 1;
    pub const CEPSTRAL_PEAK: usize = OCTAVE + 1;
    pub const SCORE: usize = CEPSTRAL_PEAK + 1;
    pub const TONE_PROB: usize = SCORE + 1;
    pub const MUSIC_PROB: usize = TONE_PROB + 1;
    pub const COUNT: usize = MUSIC_PROB + 1;
}

/// A table with a row per whole frame of the signal, laid out as in `column`.
pub fn analyse(level: Level, signal: &Signal) -> Columns {
    let mut table = empty_table(signal);
    dispatch!(level, simd => {
        spectrum::measure(simd, signal, &mut table);
        let background = background::estimate(simd, &mut table);
        let mut steps = candidates::find(simd, signal, &background, &table);
        tracking::track(simd, &weights::SCORER, &mut steps, &mut table);
        detector::detect(simd, &weights::DETECTOR, &background, &steps, &mut table);
    });
    table
}

fn empty_table(signal: &Signal) -> Columns {
    Columns::zeros(column::COUNT, (signal.len() + HOP).saturating_sub(FRAME_LENGTH) / HOP)
}

/// The samples that a stretch of frames stands for: half a hop either side of each centre.
pub fn sample_span(frames: &Range<usize>) -> Range<usize> {
    let lead = (FRAME_LENGTH - HOP) / 2;
    frames.start * HOP + lead..frames.end * HOP + lead
}

pub fn seconds(frames: usize) -> f64 {
    frames as f64 / FRAMES_PER_S as f64
}
