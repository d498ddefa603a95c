//! Turns consecutive hops of a signal into vectors, a hop per lane.
//!
//! Overlapping frames share hops. So each sample is transposed once, and a frame's later hops are lane shifts.

use fearless_simd::prelude::*;

use super::lanes::{Lanes, MAX_LANES, load, splat};

/// Lane `i` of `out[n]` becomes `samples[i * HOP + n]`.
#[inline(always)]
pub fn transpose<S: Simd, const HOP: usize>(simd: S, samples: &[f32], out: &mut [Lanes<S>; HOP]) {
    let lanes = Lanes::<S>::LEN;
    let samples = &samples[..lanes * HOP];
    for tile in 0..HOP.div_ceil(lanes) {
        let first = (tile * lanes).min(HOP - lanes);
        let mut rows = [splat(simd, 0.0); MAX_LANES];
        for (lane, row) in rows[..lanes].iter_mut().enumerate() {
            *row = load(simd, samples, lane * HOP + first);
        }
        let rows = transposed(rows);
        for (lane, &row) in rows[..lanes].iter().enumerate() {
            out[first + lane] = row;
        }
    }
}

/// Transposes the square at the start of `rows`, by interleaving its two halves log2(lanes) times over.
#[inline(always)]
pub fn transposed<S: Simd, V: SimdBase<S>>(rows: [V; MAX_LANES]) -> [V; MAX_LANES] {
    // Spelled out, since a loop that is not unrolled would keep the square in memory.
    let mut rows = interleave_halves(interleave_halves(rows));
    if V::LEN >= 8 {
        rows = interleave_halves(rows);
    }
    if V::LEN >= 16 {
        rows = interleave_halves(rows);
    }
    rows
}

#[inline(always)]
fn interleave_halves<S: Simd, V: SimdBase<S>>(rows: [V; MAX_LANES]) -> [V; MAX_LANES] {
    let mut out = rows;
    for row in 0..V::LEN / 2 {
        (out[2 * row], out[2 * row + 1]) = rows[row].interleave(rows[row + V::LEN / 2]);
    }
    out
}

/// Each lane's value `hops` hops later (at most 4), given this block of lanes and the next.
#[inline(always)]
pub fn later<S: Simd>(now: Lanes<S>, next: Lanes<S>, hops: usize) -> Lanes<S> {
    match hops {
        0 => now,
        1 => now.slide::<1>(next),
        2 => now.slide::<2>(next),
        3 => now.slide::<3>(next),
        _ => now.slide::<4>(next),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dsp::lanes::on_every_level;

    fn check<S: Simd>(simd: S) {
        let lanes = Lanes::<S>::LEN;
        let ramp: Vec<f32> = (0..2 * lanes * 40).map(|n| n as f32).collect();
        let (mut now, mut next) = ([splat(simd, 0.0); 40], [splat(simd, 0.0); 40]);
        transpose(simd, &ramp, &mut now);
        transpose(simd, &ramp[lanes * 40..], &mut next);
        for n in 0..200 {
            let expected: Vec<f32> = (0..lanes).map(|lane| (lane * 40 + n) as f32).collect();
            assert_eq!(later::<S>(now[n % 40], next[n % 40], n / 40).as_slice(), expected);
        }
    }

    #[test]
    fn each_lane_reads_its_own_frame() {
        on_every_level!(simd => check(simd));
    }
}
