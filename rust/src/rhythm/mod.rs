//! Speech rhythm from the amplitude envelope.
