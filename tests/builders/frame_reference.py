"""The closed-form frame features and the segment rule, written naively in float64."""

import numpy as np


def closed_form(samples):
    samples = np.asarray(samples, float) - np.mean(samples, dtype=float)
    frames = np.array([samples[start : start + 200] for start in range(0, len(samples) - 199, 80)])
    magnitudes = np.abs(np.fft.rfft(frames * np.hamming(200), 256))
    mels = np.linspace(1127 * np.log(1 + 50 / 700), 1127 * np.log(1 + 4000 / 700), 16)
    corners_hz, bins_hz = 700 * (np.exp(mels / 1127) - 1), np.arange(129) * 8000 / 256
    return {
        "rms": np.sqrt((frames**2).mean(axis=1)),
        "zcr": ((frames[:, 1:] < 0) != (frames[:, :-1] < 0)).mean(axis=1),
        "amp_max": frames.max(axis=1),
        "amp_min": frames.min(axis=1),
        **{f"mel_{b + 1:02}": magnitudes @ np.interp(bins_hz, corners_hz[b : b + 3], [0, 1, 0]) for b in range(14)},
    }


def segments(frames, literal):
    """(first, past the last) frame of each segment."""
    speech = np.ones(len(frames), bool) if literal else frames["vad_binary"] == 1
    above = []
    for values in (frames["rms"], frames["voicing_prob"] * speech, frames["vad_fuzzy"]):
        threshold = np.percentile(values, 40)
        above.append((values > threshold) | ((values == threshold) & (0 < threshold == values.max())))
    active, quiet = np.all(above, axis=0) & speech, ~np.any(above, axis=0)
    found, start = [], None
    for i in range(len(frames) + 1):
        if start is None:
            start = i if active[i : i + 3].sum() == 3 else None
        elif i == len(frames) or quiet[i : i + 30].sum() == 30 or (~speech[i : i + 100]).sum() == 100:
            found += [(first, min(first + 3000, i)) for first in range(start, i, 3000)]
            start = None
    return [(first, end) for first, end in found if end - first >= 300]
