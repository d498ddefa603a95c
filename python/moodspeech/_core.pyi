from typing import TypeAlias, TypedDict, type_check_only

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "ACOUSTIC_NAMES",
    "DETECTOR_SHAPE",
    "FRAME_LENGTH",
    "FRAME_NAMES",
    "HOP",
    "INVARIANT_NAMES",
    "MEL_CORNERS_HZ",
    "MIDDLE_HZ",
    "RATE_HZ",
    "RHYTHM_MEASURES",
    "SCORER_SHAPE",
    "SHORTEST_SEGMENT_S",
    "__version__",
    "extract",
    "frames",
    "network_inputs",
    "perturbation",
    "rhythm_windows",
]

__version__: str

_Samples: TypeAlias = NDArray[np.int16] | NDArray[np.float32]

RATE_HZ: int
HOP: int
FRAME_LENGTH: int
SHORTEST_SEGMENT_S: float
FRAME_NAMES: list[str]
ACOUSTIC_NAMES: list[str]
INVARIANT_NAMES: list[str]
RHYTHM_MEASURES: list[str]
MEL_CORNERS_HZ: list[float]
MIDDLE_HZ: float
SCORER_SHAPE: tuple[int, int]
DETECTOR_SHAPE: tuple[int, int, int, list[int]]

@type_check_only
class _Extracted(TypedDict):
    spans_s: NDArray[np.float64]
    speech_s: NDArray[np.float64]
    acoustic: NDArray[np.float64]
    invariant: NDArray[np.float64]
    quality: dict[str, float]
    pauses: dict[str, float]
    pitch: dict[str, float]

def frames(samples: _Samples) -> NDArray[np.float32]: ...
def extract(samples: _Samples, *, acoustic: bool, invariant: bool, literal: bool) -> _Extracted: ...
def perturbation(samples: _Samples) -> tuple[float, float, float, float, int]: ...
def network_inputs(samples: _Samples, scorer: list[float] | None = None) -> NDArray[np.float32]: ...
def rhythm_windows(samples: _Samples, speech_s: NDArray[np.float64]) -> NDArray[np.float64]: ...
