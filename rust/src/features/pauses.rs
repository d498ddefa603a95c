//! Utterances and the pauses between them.

use std::ops::Range;

use super::frame_count;
use crate::dsp::runs::joined;
use crate::frames::seconds;

/// A shorter gap is the closure of a stop consonant.
const SHORTEST_PAUSE_FRAMES: usize = 10;

pub struct Lengths {
    pub count: usize,
    pub mean_s: f64,
    pub std_s: f64,
}

impl Lengths {
    pub fn of(frames: impl Iterator<Item = usize> + Clone) -> Self {
        let count = frames.clone().count();
        let mean_s = seconds(frames.clone().sum()) / count as f64;
        let variance = frames.map(|length| (seconds(length) - mean_s).powi(2)).sum::<f64>() / count as f64;
        Self { count, mean_s, std_s: if count > 1 { variance.sqrt() } else { f64::NAN } }
    }
}

pub struct Pauses {
    pub speech_share: f64,
    pub utterances: Lengths,
    /// Silence before the first utterance or after the last is no pause.
    pub pauses: Lengths,
}

pub fn measure(speech: &[Range<usize>], frames: usize) -> Pauses {
    let utterances = joined(speech.iter().cloned(), SHORTEST_PAUSE_FRAMES);
    Pauses {
        speech_share: frame_count(speech) as f64 / frames as f64,
        utterances: Lengths::of(utterances.iter().map(ExactSizeIterator::len)),
        pauses: Lengths::of(utterances.windows(2).map(|pair| pair[1].start - pair[0].end)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tenth_of_a_second_is_a_pause_and_less_is_not() {
        let found = measure(&[100..150, 159..200, 210..510, 540..740], 1000);
        assert_eq!((found.speech_share, found.utterances.count, found.utterances.mean_s), (0.591, 3, 2.0));
        assert_eq!((found.pauses.count, found.pauses.mean_s), (2, 0.2));
        assert!((found.pauses.std_s - 0.1).abs() < 1e-12);
    }

    #[test]
    fn no_pause_has_no_length() {
        let found = measure(&[], 1000);
        assert!(found.pauses.mean_s.is_nan() && found.utterances.mean_s.is_nan() && found.speech_share == 0.0);
    }
}
