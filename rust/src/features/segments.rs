//! Cuts a call into segments of 3 to 30 s, by the 40th percentiles of level, voicing and voice activity.

use std::ops::Range;

use crate::dsp::columns::Columns;
use crate::dsp::statistics::percentile;
use crate::frames::{FRAMES_PER_S, column};

const PERCENTILE: f64 = 40.0;
const ACTIVE_FRAMES_TO_START: usize = 3;
const QUIET_FRAMES_TO_END: usize = 30;
const NON_SPEECH_FRAMES_TO_END: usize = FRAMES_PER_S;
pub const SHORTEST_FRAMES: usize = 3 * FRAMES_PER_S;
const LONGEST_FRAMES: usize = 30 * FRAMES_PER_S;

#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    /// The percentiles alone, as in Karam 2014.
    Literal,
    /// The same, gated by the VAD. In a mostly silent call the percentiles fall inside the background.
    Speech,
}

const ACTIVE: u8 = 1;
const QUIET: u8 = 2;
const NON_SPEECH: u8 = 4;

pub fn find(table: &Columns, rule: Rule) -> Vec<Range<usize>> {
    cut(&classify(table, rule))
}

fn classify(table: &Columns, rule: Rule) -> Vec<u8> {
    let [rms, voicing, vad] = [column::RMS, column::VOICING_PROB, column::VAD_FUZZY].map(|index| table.column(index));
    let gate = table.column(column::VAD_BINARY).iter().map(|&speech| if rule == Rule::Speech { speech } else { 1.0 });
    let voicing: Vec<f32> = voicing.iter().zip(gate.clone()).map(|(voicing, gate)| voicing * gate).collect();
    let [least_rms, least_voicing, least_vad] = [rms, &voicing, vad].map(threshold);
    let state = |(((&rms, &voicing), &vad), gate): (((&f32, &f32), &f32), f32)| {
        let (loud, voiced, speech) = (rms > least_rms, voicing > least_voicing, vad > least_vad);
        (u8::from(loud & voiced & speech & (gate > 0.0)) * ACTIVE)
            | (u8::from(!(loud | voiced | speech)) * QUIET)
            | (u8::from(gate == 0.0) * NON_SPEECH)
    };
    rms.iter().zip(&voicing).zip(vad).zip(gate).map(state).collect()
}

/// The percentile, lowered by a hair where nothing exceeds it: a saturated value still counts as above.
fn threshold(values: &[f32]) -> f32 {
    let threshold = percentile(values.iter().copied(), PERCENTILE);
    if threshold > 0.0 && values.iter().all(|&value| value <= threshold) { threshold.next_down() } else { threshold }
}

fn cut(states: &[u8]) -> Vec<Range<usize>> {
    // Looking from the far end first rejects most positions at once.
    let begins = |frame: usize, state: u8, frames: usize| {
        states[frame] & state != 0
            && states.get(frame..frame + frames).is_some_and(|run| run.iter().rev().all(|found| found & state != 0))
    };
    let mut segments = Vec::new();
    let mut frames = 0..states.len();
    while let Some(start) = frames.find(|&frame| begins(frame, ACTIVE, ACTIVE_FRAMES_TO_START)) {
        let end = frames
            .find(|&frame| {
                begins(frame, QUIET, QUIET_FRAMES_TO_END) || begins(frame, NON_SPEECH, NON_SPEECH_FRAMES_TO_END)
            })
            .unwrap_or(states.len());
        let pieces = (start..end).step_by(LONGEST_FRAMES).map(|from| from..end.min(from + LONGEST_FRAMES));
        segments.extend(pieces.filter(|piece| piece.len() >= SHORTEST_FRAMES));
    }
    segments
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEITHER: u8 = 0;

    fn spans(parts: &[(u8, usize)]) -> Vec<(usize, usize)> {
        let states: Vec<u8> = parts.iter().flat_map(|&(state, frames)| vec![state; frames]).collect();
        cut(&states).iter().map(|segment| (segment.start, segment.end)).collect()
    }

    #[test]
    fn three_active_frames_start_a_segment_and_two_do_not() {
        assert_eq!(spans(&[(QUIET, 5), (ACTIVE, 3), (NEITHER, 400)]), [(5, 408)]);
        assert_eq!(spans(&[(QUIET, 5), (ACTIVE, 2), (NEITHER, 1), (ACTIVE, 2), (NEITHER, 400)]), []);
    }

    #[test]
    fn thirty_quiet_frames_end_it_and_twenty_nine_do_not() {
        assert_eq!(spans(&[(ACTIVE, 300), (QUIET, 30), (ACTIVE, 300)]), [(0, 300), (330, 630)]);
        assert_eq!(spans(&[(ACTIVE, 300), (QUIET, 29), (ACTIVE, 300)]), [(0, 629)]);
        assert_eq!(spans(&[(ACTIVE, 300), (QUIET, 29)]), [(0, 329)]);
    }

    #[test]
    fn a_second_without_speech_ends_it_before_that_second() {
        assert_eq!(spans(&[(ACTIVE, 300), (NON_SPEECH, 100), (ACTIVE, 300)]), [(0, 300), (400, 700)]);
        assert_eq!(spans(&[(ACTIVE, 300), (NON_SPEECH, 99), (ACTIVE, 300)]), [(0, 699)]);
        assert_eq!(spans(&[(ACTIVE, 300), (NON_SPEECH, 10), (NON_SPEECH | QUIET, 90)]), [(0, 300)]);
    }

    #[test]
    fn three_seconds_are_kept_and_less_is_dropped() {
        assert_eq!(spans(&[(ACTIVE, 300)]), [(0, 300)]);
        assert_eq!(spans(&[(ACTIVE, 299)]), []);
    }

    #[test]
    fn at_thirty_seconds_the_next_starts_at_once() {
        assert_eq!(spans(&[(ACTIVE, 3), (NEITHER, 3297)]), [(0, 3000), (3000, 3300)]);
        assert_eq!(spans(&[(ACTIVE, 3299)]), [(0, 3000)]);
        assert_eq!(spans(&[(ACTIVE, 2990), (QUIET, 400)]), [(0, 2990)]);
    }

    #[test]
    fn a_tie_counts_as_above_only_at_the_top() {
        assert!(threshold(&[0.0, 1.0, 1.0, 1.0, 1.0, 1.0]) < 1.0);
        assert_eq!(threshold(&[0.0, 0.5, 0.5, 0.5, 0.5, 1.0]), 0.5);
        assert_eq!(threshold(&[0.0; 6]), 0.0);
    }

    #[test]
    fn only_the_default_rule_heeds_the_vad() {
        let mut table = Columns::zeros(column::COUNT, 6);
        table.column_mut(column::RMS).copy_from_slice(&[0.0, 0.1, 0.2, 0.3, 0.4, 0.5]);
        table.column_mut(column::VOICING_PROB).copy_from_slice(&[0.0, 0.9, 0.1, 0.2, 0.9, 0.9]);
        table.column_mut(column::VAD_FUZZY).copy_from_slice(&[0.0, 0.1, 0.2, 0.3, 0.4, 0.9]);
        table.column_mut(column::VAD_BINARY)[5] = 1.0;
        assert_eq!(classify(&table, Rule::Literal), [QUIET, NEITHER, QUIET, NEITHER, ACTIVE, ACTIVE]);
        let silent = NON_SPEECH | QUIET;
        assert_eq!(classify(&table, Rule::Speech), [silent, silent, silent, NON_SPEECH, NON_SPEECH, ACTIVE]);
    }
}
