"""A file or an array becomes 8 kHz mono samples."""

import os
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from moodspeech.errors import AudioError

RATE_HZ = 8000


@dataclass(frozen=True, repr=False, eq=False)
class Audio:
    """One side of a recording, ready for analysis."""

    samples: NDArray[np.int16] | NDArray[np.float32]
    duration_s: float
    source_rate_hz: float
    clipped_share: float
    flags: tuple[str, ...] = ()


Source: TypeAlias = str | os.PathLike[str] | NDArray[Any] | Audio
Channel: TypeAlias = int | str | None


def load(source: Source, sample_rate: float | None = None, channel: Channel = None) -> Audio:
    """Read a recording or an array as 8 kHz mono."""
    if isinstance(source, Audio):
        return source
    if isinstance(source, str | os.PathLike):
        import soundfile

        source, sample_rate = soundfile.read(
            source, dtype="int16" if soundfile.info(source).subtype == "PCM_16" else "float32"
        )
    if sample_rate is None:
        raise AudioError("An array has no sample rate. Pass sample_rate, in Hz.")
    data = np.asarray(source)
    if data.ndim == 2:
        data = data[:, int(channel or 1) - 1]
    duration_s = len(data) / sample_rate
    if data.dtype != np.int16 or sample_rate != RATE_HZ:
        import soxr

        data = (data / 32768 if data.dtype == np.int16 else data).astype(np.float32)
        data = data if sample_rate == RATE_HZ else soxr.resample(data, sample_rate, RATE_HZ)
    return Audio(np.ascontiguousarray(data), duration_s, sample_rate, 0.0)
