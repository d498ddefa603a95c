"""Sounds and faults of a telephone line."""

import numpy as np
from scipy import signal

RATE = 8000


def tone(notes_hz, seconds, on_s=None, off_s=0.0):
    times_s = np.arange(int(seconds * RATE)) / RATE
    gate = times_s % ((on_s or seconds) + off_s) < (on_s or seconds)
    return 0.1 * gate * sum(np.sin(2 * np.pi * hz * times_s) for hz in notes_hz)


def hum(mains_hz, seconds, harmonics=7):
    return sum(tone([mains_hz * number], seconds) / number for number in range(1, harmonics + 1))


def noise(seconds, rms, seed=0, pole=0.0):
    sound = signal.lfilter([1], [1, -pole], np.random.default_rng(seed).normal(size=int(seconds * RATE)))
    return sound * rms / sound.std()


def telephone_band(samples):
    return signal.sosfiltfilt(signal.butter(4, [300, 3400], "band", fs=RATE, output="sos"), samples)


def inside(times_s, spans_s, pad_s=0.0):
    spans_s = np.reshape(spans_s, (-1, 2))
    return ((times_s[:, None] >= spans_s[:, 0] - pad_s) & (times_s[:, None] < spans_s[:, 1] + pad_s)).any(axis=1)
