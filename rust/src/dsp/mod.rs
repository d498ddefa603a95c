//! Signal processing that knows nothing of speech.

pub mod columns;
pub mod decimate;
pub mod dense;
pub mod fft128;
pub mod hops;
pub mod lanes;
pub mod lsf;
pub mod mel;
pub mod peaks;
pub mod runs;
pub mod statistics;
