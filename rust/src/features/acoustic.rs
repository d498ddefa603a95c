//! The 51 statistics of Karam 2014.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::perturbation::Perturbation;
use super::positive;
use crate::dsp::columns::Columns;
use crate::dsp::statistics::mean_and_std;
use crate::frames::{self, column, seconds};

const LAST_NAMES: [&str; 5] = ["duration_s", "jitter_abs_s", "jitter_rel", "shimmer_abs_db", "shimmer_rel"];
pub const COUNT: usize = 2 * frames::NAMES.len() + LAST_NAMES.len();

pub fn names() -> Vec<String> {
    let moments = frames::NAMES.iter().flat_map(|name| [format!("{name}_mean"), format!("{name}_std")]);
    moments.chain(LAST_NAMES.map(String::from)).collect()
}

/// `mel` holds the segment's frames alone.
#[simd]
pub fn describe<S: Simd>(
    simd: S,
    table: &Columns,
    mel: &Columns,
    segment: Range<usize>,
    voice: &Perturbation,
) -> [f64; COUNT] {
    let mut row = [0.0; COUNT];
    let (moments, last) = row.split_at_mut(2 * frames::NAMES.len());
    let voiced_hz = positive(table.column(column::PITCH_HZ), std::slice::from_ref(&segment));
    for (index, pair) in moments.chunks_exact_mut(2).enumerate() {
        let values = match index {
            column::PITCH_HZ => &voiced_hz,
            column::NAMED.. => mel.column(index - column::NAMED),
            _ => &table.column(index)[segment.clone()],
        };
        pair.copy_from_slice(&mean_and_std(simd, values));
    }
    let duration_s = seconds(segment.len());
    last.copy_from_slice(&[duration_s, voice.jitter_abs_s, voice.jitter_rel, voice.shimmer_abs_db, voice.shimmer_rel]);
    row
}
