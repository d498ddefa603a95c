"""Clean speech, turned into more voices and model-labelled.

Pitch labels are the vote of Praat, RAPT and SwiftF0 on the clean sound. The engine is then fitted on degraded
copies, where those three fail. Speech labels come from the clean sound's level, inside any published timings.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soxr
import voices
from numpy.typing import NDArray
from scipy import ndimage
from voices import RATE_HZ, Sound

HOP = 80
# Stop closures are shorter than this, and count as speech. Anything longer is a pause.
LONGEST_CLOSURE_FRAMES = 10
LABELS = ("pitch_hz", "voiced", "speech", "tone", "music")
PITCH_HZ, VOICED, SPEECH, TONE, MUSIC = range(len(LABELS))


class Clip(NamedTuple):
    samples: Sound
    labels: NDArray[np.float32]
    """A row per hop, for the frame that starts there, and a column per LABELS. NaN where unknown."""


def frame_times_s(count: int) -> NDArray[np.float64]:
    return np.arange(count) * 0.01 + 0.0125


def level_db(samples: Sound) -> NDArray[np.float64]:
    """Of the 12.5 ms around each frame's centre."""
    power = ndimage.uniform_filter1d(np.pad(samples.astype(float), (0, HOP)) ** 2, 100)
    return 10 * np.log10(np.maximum(power[100::HOP][: len(samples) // HOP], 1e-12))


@cache
def _swiftf0() -> Any:
    from swift_f0 import SwiftF0

    return SwiftF0(threads=1)


def _teachers_hz(samples: Sound) -> NDArray[np.float64]:
    import parselmouth
    import pysptk

    padded = np.pad(samples / np.abs(samples).max() * 0.7, (0, RATE_HZ // 4)).astype(np.float32)
    praat = parselmouth.Sound(padded.astype(float), RATE_HZ).to_pitch_ac(0.005, 55, pitch_ceiling=560)
    rapt = pysptk.rapt(padded * 32768, RATE_HZ, HOP, min=55, max=560)
    swift = _swiftf0().detect(padded, RATE_HZ, fmin=55, fmax=560)
    tracks = (
        (praat.xs(), praat.selected_array["frequency"]),
        (np.arange(len(rapt)) * 0.01 + 0.005, rapt),
        (swift.timestamps, np.where(swift.confidence >= 0.5, swift.pitch_hz, 0)),
    )
    times_s = frame_times_s(len(samples) // HOP)
    return np.array([hz[np.searchsorted((at_s[1:] + at_s[:-1]) / 2, times_s)] for at_s, hz in tracks])


def labelled(samples: Sound, spans_s: NDArray[np.float64] | None = None, *, clean: bool = True) -> Clip:
    """Label a sound. Where it is not `clean`, the three trackers are not trusted."""
    samples = np.pad(samples, (0, -len(samples) % HOP)).astype(np.float32)
    level = level_db(samples)
    times_s = frame_times_s(len(level))[:, None]
    inside = np.ones(len(level), bool)
    if spans_s is not None:
        inside = ((times_s >= spans_s[:, 0]) & (times_s < spans_s[:, 1])).any(axis=1)
    labels = np.zeros((len(level), len(LABELS)), np.float32)

    votes_hz = _teachers_hz(samples)
    middle_hz = np.sort(votes_hz, axis=0)[1]
    agreed = (middle_hz > 0) & ((np.abs(votes_hz - middle_hz) < 0.08 * middle_hz).sum(axis=0) >= 2)
    labels[:, PITCH_HZ] = np.where(agreed & inside & (middle_hz > 59) & (middle_hz < 505), middle_hz, np.nan)
    labels[:, VOICED] = np.where(inside & clean, (votes_hz > 0).mean(axis=0), np.nan)
    labels[(votes_hz == 0).all(axis=0) & ~inside, VOICED] = 0

    if inside.any():
        loud_db = np.percentile(level[inside], 95)
        audible = np.pad(inside & (level > max(loud_db - 40, np.percentile(level, 5) + 3 * (spans_s is not None))), 20)
        speech = ndimage.binary_closing(audible, np.ones(LONGEST_CLOSURE_FRAMES + 1))[20:-20]
        # In a noisy room a weak stretch may be either speech or a pause.
        labels[:, SPEECH] = np.where(inside & ~speech & (not clean), np.nan, speech)
    return Clip(samples, labels)


def _other_voice(samples: Sound, rng: np.random.Generator) -> Sound:
    """The same words from another vocal tract, by resampling or by overlap-add at another pitch."""
    import parselmouth
    from parselmouth.praat import call

    if rng.random() < 0.5:
        return soxr.resample(samples, RATE_HZ * np.exp(rng.uniform(-0.33, 0.33)), RATE_HZ)
    sound = parselmouth.Sound(np.pad(samples, 400).astype(float), RATE_HZ)
    median_hz = np.exp(rng.uniform(np.log(68), np.log(400)))
    tract, spread, stretch = rng.uniform(0.85, 1.2), rng.uniform(0.2, 1.5), rng.uniform(0.8, 1.5)
    try:
        return call(sound, "Change gender", 60, 500, tract, median_hz, spread, stretch).values[0]
    except parselmouth.PraatError:  # a wide spread around a low median falls below 0 Hz
        return samples


def utterances(data: Path, rng: np.random.Generator) -> Iterator[Clip]:
    """Single utterances, cut to their first and last speech. Real speakers get the most copies."""
    real = [
        side[int(start_s * RATE_HZ) : int(end_s * RATE_HZ)]
        for side, spans_s in voices.phone_sides(data)
        for start_s, end_s in spans_s
        if end_s - start_s > 0.25
    ]
    for source, copies in ((real, 7), (voices.piper_voices(rng), 2), (voices.rule_voices(rng), 1)):
        for samples in source:
            for version in (samples, *(_other_voice(samples, rng) for _ in range(copies))):
                clip = labelled(np.pad(version, 400))
                first, last = np.flatnonzero(clip.labels[:, SPEECH] == 1)[[0, -1]]
                yield Clip(clip.samples[first * HOP : (last + 3) * HOP], clip.labels[first : last + 3])


def recordings(data: Path) -> Iterator[Clip]:
    """Whole recordings with their breaths, clicks and rooms, at several speeds."""
    for source, clean, speeds in ((voices.phone_sides, True, (0.82, 1, 1.15)), (voices.meetings, False, (1,))):
        for samples, spans_s in source(data):
            for speed in speeds:
                yield labelled(soxr.resample(samples, RATE_HZ * speed, RATE_HZ), spans_s / speed, clean=clean)


def cached(path: Path, clips: Iterator[Clip]) -> list[Clip]:
    """Keep the clips in one file, since speaking and labelling them takes minutes."""
    if not path.exists():
        samples, labels = zip(*clips, strict=True)
        ends = np.cumsum([len(rows) for rows in labels])
        np.savez(path, samples=np.concatenate(samples), labels=np.concatenate(labels), ends=ends)
    with np.load(path) as file:
        cuts = file["ends"][:-1]
        return list(map(Clip, np.split(file["samples"], cuts * HOP), np.split(file["labels"], cuts)))
