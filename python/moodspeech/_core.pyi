from typing import Literal, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__version__: str

_Samples: TypeAlias = NDArray[np.int16] | NDArray[np.float32]

RATE_HZ: int
RHYTHM_MEASURES: list[str]

def rhythm_windows(samples: _Samples, speech_s: NDArray[np.float64]) -> NDArray[np.float64]: ...
