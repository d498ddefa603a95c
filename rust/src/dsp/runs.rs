//! Stretches of consecutive frames in which something holds.

use std::ops::Range;

/// The longest stretches within `frames` where `holds` is true, in order.
pub fn runs(mut frames: Range<usize>, holds: impl Fn(usize) -> bool) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = frames.find(|&frame| holds(frame))?;
        Some(start..frames.find(|&frame| !holds(frame)).unwrap_or(frames.end))
    })
}

/// The same for values above `least`, skipping whole blocks of them.
pub fn runs_above(values: &[f32], least: f32, frames: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let (values, mut end) = (&values[..frames.end], frames.start);
    std::iter::from_fn(move || {
        let start = end + count_leading(&values[end..], |value| value <= least);
        end = start + count_leading(&values[start..], |value| value > least);
        (start < end).then_some(start..end)
    })
}

/// Whole blocks are tested without stopping early, so that the compiler can use vectors.
#[inline(always)]
fn count_leading(values: &[f32], holds: impl Fn(f32) -> bool) -> usize {
    let whole = |block: &&[f32; 16]| block.iter().fold(true, |all, &value| all & holds(value));
    let skipped = 16 * values.as_chunks().0.iter().take_while(whole).count();
    skipped + values[skipped..].iter().take_while(|&&value| holds(value)).count()
}

/// Joins neighbours that are fewer than `gap` frames apart.
pub fn joined(stretches: impl Iterator<Item = Range<usize>>, gap: usize) -> Vec<Range<usize>> {
    let mut out: Vec<Range<usize>> = Vec::new();
    for stretch in stretches {
        match out.last_mut() {
            Some(last) if stretch.start < last.end + gap => last.end = stretch.end,
            _ => out.push(stretch),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_and_joins_stretches() {
        let found = || runs(0..10, |frame| b"xx.x..x.xx"[frame] == b'x');
        assert_eq!(found().collect::<Vec<_>>(), [0..2, 3..4, 6..7, 8..10]);
        assert_eq!(joined(found(), 2), [0..4, 6..10]);
    }

    #[test]
    fn runs_above_a_level_are_those_of_the_plain_search() {
        let values: Vec<f32> = (0..900).map(|n| ((n * n) as f32 / 2000.0).sin()).collect();
        for frames in [0..900, 7..300, 40..60, 5..5] {
            let expected: Vec<_> = runs(frames.clone(), |frame| values[frame] > 0.25).collect();
            assert_eq!(runs_above(&values, 0.25, frames).collect::<Vec<_>>(), expected);
        }
    }
}
