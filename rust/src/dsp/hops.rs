//! Turns evenly spaced stretches of a signal into vectors, a stretch per lane.

use fearless_simd::{f32x4, prelude::*};

use super::lanes::{Lanes, inlined, splat};

/// Lane `i` of `out[n]` becomes `samples[i * HOP + n]`. Stretches may overlap. `LENGTH` is a multiple of 4.
#[inline(always)]
pub fn transpose<S: Simd, const HOP: usize, const LENGTH: usize>(
    simd: S,
    samples: &[f32],
    out: &mut [Lanes<S>; LENGTH],
) {
    let samples = &samples[..(Lanes::<S>::LEN - 1) * HOP + LENGTH];
    for tile in 0..LENGTH / 4 {
        let four = inlined(
            #[inline(always)]
            |lane: usize| f32x4::from_slice(simd, &samples[lane * HOP + 4 * tile..][..4]),
        );
        [out[4 * tile], out[4 * tile + 1], out[4 * tile + 2], out[4 * tile + 3]] = transposed(simd, four);
    }
}

/// Lane `i` of vector `n` is value `n` of `four(i)`, which must be `#[inline(always)]`.
///
/// Shuffles are cheap only inside blocks of four lanes, so the loads put each block in its place.
#[inline(always)]
pub fn transposed<S: Simd>(simd: S, four: impl Fn(usize) -> f32x4<S>) -> [Lanes<S>; 4] {
    let row = inlined(
        #[inline(always)]
        |first_lane: usize| {
            let mut blocks = splat(simd, 0.0);
            for block in 0..Lanes::<S>::LEN / 4 {
                let everywhere = Lanes::<S>::block_splat(four(first_lane + 4 * block));
                blocks = S::mask32s::from_bitmask(simd, 0xf << (4 * block)).select(everywhere, blocks);
            }
            blocks
        },
    );
    let ([a, c], [b, d]) = (zip_blocks(simd, row(0), row(2)), zip_blocks(simd, row(1), row(3)));
    let ([first, second], [third, fourth]) = (zip_blocks(simd, a, b), zip_blocks(simd, c, d));
    [first, second, third, fourth]
}

/// Interleaves two vectors inside each block. Each half compiles to one shuffle.
#[inline(always)]
fn zip_blocks<S: Simd>(simd: S, a: Lanes<S>, b: Lanes<S>) -> [Lanes<S>; 2] {
    if Lanes::<S>::LEN == 4 {
        return a.interleave(b).into();
    }
    let (odd, mut halves) = (S::mask32s::from_bitmask(simd, 0xaaaa), [a, b]);
    for (half, zipped) in halves.iter_mut().enumerate() {
        let each_twice = S::u8s::from_fn(simd, |byte| (8 * half + byte % 16 / 8 * 4 + byte % 4) as u8);
        *zipped = odd.select(b.swizzle_dyn_within_blocks(each_twice), a.swizzle_dyn_within_blocks(each_twice));
    }
    halves
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dsp::lanes::{MAX_LANES, on_every_level};

    fn check<S: Simd>(simd: S) {
        let ramp: Vec<f32> = (0..MAX_LANES * 40 + 60).map(|n| n as f32).collect();
        let mut out = [splat(simd, 0.0); 100];
        transpose::<S, 40, _>(simd, &ramp, &mut out);
        for (n, found) in out.iter().enumerate() {
            let expected: Vec<f32> = (0..Lanes::<S>::LEN).map(|lane| (lane * 40 + n) as f32).collect();
            assert_eq!(found.as_slice(), expected);
        }
    }

    #[test]
    fn each_lane_reads_its_own_stretch() {
        on_every_level!(simd => check(simd));
    }
}
