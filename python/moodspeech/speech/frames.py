"""The 23 features of every 10 ms frame."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray

from moodspeech import _core
from moodspeech.audio.load import Channel, Source, load

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Frames:
    """A row per 25 ms frame, every 10 ms. `frames["pitch_hz"]` gives one feature."""

    values: NDArray[np.float32]
    """(frames, 23), in the order of `names`."""
    names: ClassVar[tuple[str, ...]] = tuple(_core.FRAME_NAMES)

    @property
    def times_s(self) -> NDArray[np.float64]:
        """The centre of each frame."""
        return (np.arange(len(self), dtype=np.float64) * _core.HOP + _core.FRAME_LENGTH / 2) / _core.RATE_HZ

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        if name not in self.names:
            raise KeyError(f"{name!r} is not a frame feature. Choose from: {', '.join(self.names)}")
        return self.values[:, self.names.index(name)]

    def to_pandas(self) -> "pd.DataFrame":
        """The same values, indexed by `time_s`."""
        import pandas as pd

        return pd.DataFrame(self.values, index=pd.Index(self.times_s, name="time_s"), columns=list(self.names))

    def __repr__(self) -> str:
        return f"<Frames: {len(self)} frames of {len(self.names)} features>"


def frames(source: Source, sample_rate: float | None = None, channel: Channel = None) -> Frames:
    """Compute pitch, voicing, level, voice activity and 14 Mel bands every 10 ms.

    `source` is a path, or an array with its `sample_rate` in Hz. Audio under 25 ms has no frames.

    Example:
        pitch_hz = ms.frames("call.wav")["pitch_hz"]
    """
    return Frames(_core.frames(load(source, sample_rate, channel).samples).T)
