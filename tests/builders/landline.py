"""What a second recorder at the far end of a telephone line makes of a call."""

import io

import numpy as np
import soundfile
import soxr
from scipy import signal

TELEPHONE_BAND = signal.butter(4, [300, 3400], "bandpass", fs=8000, output="sos")


def record(samples, *, lead=(), drift_ppm=100, codec="GSM610"):
    """`lead` and then the samples: inverted, in the telephone band, on a drifting clock and through a codec.

    The samples start `len(lead) / 8000` seconds into the result.
    """
    drifted = soxr.resample(np.asarray(samples, float), 8000, 8000 * (1 + drift_ppm * 1e-6))
    line = signal.sosfilt(TELEPHONE_BAND, np.concatenate([lead, drifted]))
    file = io.BytesIO()
    soundfile.write(file, line * (-0.5 / np.abs(line).max()), 8000, codec, format="WAV")
    file.seek(0)
    return soundfile.read(file, dtype="float32")[0]
