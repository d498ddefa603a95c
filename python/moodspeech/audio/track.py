"""One channel's blocks become 8 kHz samples, without the original ever being whole in memory."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from moodspeech.audio.stream import RATE_HZ, Block, check_limits
from moodspeech.errors import AudioError

# Mu-law's largest value is 0.9803.
_CLIPPED = 0.98
# Float recorders and lossy decoders overshoot full scale, but not by 30 dB.
_MAX_PEAK = 32


@dataclass(frozen=True, repr=False, eq=False)
class Audio:
    """One side of a recording, ready for analysis."""

    samples: NDArray[np.int16] | NDArray[np.float32]
    """8 kHz, contiguous and finite; floats have full scale ±1. It may be empty."""
    duration_s: float
    source_rate_hz: float
    clipped_share: float
    """The share of samples at full scale, before resampling."""
    flags: tuple[str, ...] = ()
    """What was wrong with the file, such as "truncated"."""

    def __repr__(self) -> str:
        return f"<Audio: {self.duration_s:.2f} s, recorded at {self.source_rate_hz:g} Hz>"


class Track:
    """Checks, resamples and collects one channel."""

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz = rate_hz
        self._count = self._clipped = 0
        self._scale = 1.0
        # A lone block is handed on as it is. More go into a bytearray, which grows in place: joining a
        # list of blocks would need the memory twice.
        self._first: Block = np.empty(0, np.float32)
        self._joined = bytearray()
        self._resampler = None
        if rate_hz != RATE_HZ:
            import soxr

            self._resampler = soxr.ResampleStream(rate_hz, RATE_HZ, 1)

    def add(self, samples: Block) -> None:
        """Take the next samples, as int16 or floats."""
        self._count += len(samples)
        check_limits(self._rate_hz, 1, self._count)
        if not (samples.flags.c_contiguous and samples.flags.aligned):
            samples = samples.copy()
        self._inspect(samples)
        if self._resampler:
            # Scaling by a power of two is exact, so it can wait until there are fewer samples.
            self._scale = 2**-15 if samples.dtype == np.int16 else 1.0
            self._keep(self._resampler.resample_chunk(samples.astype(np.float32, copy=False)))
        else:
            self._keep(samples if samples.dtype == np.int16 else samples.astype(np.float32, copy=False))

    def _inspect(self, samples: Block) -> None:
        low, high = float(samples.min()), float(samples.max())
        peak = max(-low, high)
        is_int16 = samples.dtype == np.int16
        if not math.isfinite(peak):
            at_s = (self._count - len(samples) + np.argmin(np.isfinite(samples))) / self._rate_hz
            raise AudioError(
                f"it holds NaN or infinite samples, the first at {at_s:.2f} s. "
                "Export it again, or replace them with `numpy.nan_to_num`."
            )
        if not is_int16 and (peak > _MAX_PEAK or (peak >= 2 and np.array_equal(samples, samples.round()))):
            raise AudioError(
                f"its float samples reach {peak:g}, but full scale is ±1. "
                "If they are 16-bit values, divide them by 32768."
            )
        rail = round(_CLIPPED * 2**15) if is_int16 else round(_CLIPPED * 2**15) / 2**15
        if peak >= rail:
            self._clipped += int(np.count_nonzero(samples >= rail) + np.count_nonzero(samples <= -rail))

    def _keep(self, samples: Block) -> None:
        if not len(self._first):
            self._first = samples
            return
        if not self._joined:
            self._joined += self._first.data
        self._joined += samples.data

    def finish(self, flags: set[str]) -> Audio:
        if self._resampler:
            self._keep(self._resampler.resample_chunk(np.empty(0, np.float32), last=True))
        samples = np.frombuffer(self._joined, self._first.dtype) if self._joined else self._first
        if self._scale != 1:
            samples *= self._scale
        flags = flags | {"low_rate"} if self._rate_hz < RATE_HZ else flags
        clipped_share = self._clipped / max(self._count, 1)
        return Audio(samples, self._count / self._rate_hz, self._rate_hz, clipped_share, tuple(sorted(flags)))
