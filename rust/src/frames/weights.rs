//! The fitted weights. `fitting/fit.py` writes both files.

use std::sync::LazyLock;

use super::detector::Detector;
use super::scorer::Scorer;

pub static SCORER: LazyLock<Scorer> =
    LazyLock::new(|| Scorer::read(&mut numbers(include_str!("../../weights/scorer.txt"))));

pub static DETECTOR: LazyLock<Detector> =
    LazyLock::new(|| Detector::read(&mut numbers(include_str!("../../weights/detector.txt"))));

fn numbers(text: &str) -> impl Iterator<Item = f32> {
    text.split_ascii_whitespace().map(|word| word.parse().expect("a weights file holds only numbers"))
}
