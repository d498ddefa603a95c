"""The rhythm measures written plainly with SciPy in float64, to test and time the engine against."""

import numpy as np
from scipy import interpolate, ndimage, signal

BAND_PASS = signal.butter(4, [400, 3920], "bandpass", fs=8000, output="sos")
LOW_PASS = signal.butter(4, 10, fs=8000, output="sos")
TAPER = signal.windows.tukey(160, 0.1)


def spline_through(values, places):
    knots = np.r_[-places[:2][::-1], places, 2 * 159 - places[-2:][::-1]]
    heights = values[np.r_[places[:2][::-1], places, places[-2:][::-1]]]
    return interpolate.CubicSpline(knots, heights, bc_type="natural")(np.arange(160))


def two_modes(window):
    modes = []
    for _ in range(2):
        mode, sifts = window - sum(modes), 0
        while len(peaks := signal.argrelmax(mode)[0]) and len(troughs := signal.argrelmin(mode)[0]):
            mean = (spline_through(mode, peaks) + spline_through(mode, troughs)) / 2
            done = (mean**2).sum() < 0.1 * (mode**2).sum()
            mode, sifts = mode - mean, sifts + 1
            if done:
                break
        if sifts:
            modes.append(mode)
    return modes


def frequency_mean_and_std(mode):
    hz = np.diff(np.unwrap(np.angle(signal.hilbert(mode)[8:-8]))) * 80 / (2 * np.pi)
    hz = hz[(hz >= 0) & (hz <= 13)]
    return [hz.mean(), hz.std(ddof=1)]


def measure(envelope, decompose):
    window = envelope - envelope.mean()
    window = window / np.abs(window).max() * TAPER
    hz = np.fft.rfftfreq(2048, 1 / 80)
    power = ndimage.uniform_filter1d(np.abs(np.fft.rfft(window, 2048)) ** 2, 25)
    slow, fast = (hz >= 1) & (hz < 3.5), (hz >= 3.5) & (hz <= 10)
    spectral = [power[slow].sum() / power[fast].sum(), np.average(hz[slow | fast], weights=power[slow | fast])]
    modes = decompose(window)
    if len(modes) < 2:
        return [*spectral, np.nan, *frequency_mean_and_std(modes[0]), np.nan, np.nan]
    ratio = np.abs(modes[1]).sum() / np.abs(modes[0]).sum()
    return [*spectral, ratio, *frequency_mean_and_std(modes[0]), *frequency_mean_and_std(modes[1])]


def rhythm_windows(samples, stretches_s, decompose=two_modes):
    """A row per window: its centre, then the seven measures."""
    padded = np.pad(samples - samples.mean(dtype=float), 8000)
    envelope = signal.sosfiltfilt(LOW_PASS, np.abs(signal.sosfiltfilt(BAND_PASS, padded)))[8000:]
    bounds = np.rint(np.asarray(stretches_s) * 8000).astype(int)
    firsts = [first for start, end in bounds for first in range(start, end - 16000 + 1, 8000)]
    return np.array(
        [[first / 8000 + 1, *measure(envelope[first : first + 16000 : 100], decompose)] for first in firsts]
    )
