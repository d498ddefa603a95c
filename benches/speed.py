"""Time moodspeech beside its peers on the same speech, in one process, by CPU time.

    python benches/speed.py DATA

moodspeech does the whole job: from an 8 kHz WAV file to 51 features per segment. The peers get easier ones,
from samples in memory. Set MOODSPEECH_SIMD=avx2 or baseline to time a narrower instruction set.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import labelled
import moodspeech as ms
import numpy as np
import pandas as pd
import peers
import soundfile
from labelled import RATE_HZ, Sound

CALL_S = 222  # the mean call of Karam et al. 2014
CALLS = 3
ROUNDS = 5


def cpu_s(job: Callable[[Any], object], inputs: list[Any]) -> float:
    start_s = time.process_time()
    for item in inputs:
        job(item)
    return time.process_time() - start_s


def times_real_time(data: Path, pieces: list[Sound], folder: Path) -> dict[str, float]:
    joined = np.resize(np.concatenate(pieces), CALLS * CALL_S * RATE_HZ)
    # Real calls hold no digital silence.
    joined = joined + labelled.noise(data, len(joined), 1) * labelled.speech_rms(joined) / 100
    calls, paths = np.split(peers.pcm16(joined), CALLS), [folder / f"{number}.wav" for number in range(CALLS)]
    for path, pcm in zip(paths, calls, strict=True):
        soundfile.write(path, pcm, RATE_HZ)
    jobs = {
        "moodspeech, acoustic": (ms.extract, paths),
        "moodspeech, acoustic and invariant": (partial(ms.extract, features=("acoustic", "invariant")), paths),
        "NumPy, 19 frame features": (peers.numpy_frames, calls),
        "openSMILE, 23 frame features": (peers.opensmile_frames, calls),
    }
    least_s = np.min([[cpu_s(*job) for job in jobs.values()] for _ in range(ROUNDS)], axis=0)
    return dict(zip(jobs, CALLS * CALL_S / least_s, strict=True))


def main(data: Path) -> None:
    workloads = {
        "dense speech": labelled.sentences(data, 3),
        "one-sided calls": [sound for sound, _ in labelled.phone_sides(data, ("fit", "test"))],
    }
    with tempfile.TemporaryDirectory() as folder:
        table = pd.DataFrame({name: times_real_time(data, sounds, Path(folder)) for name, sounds in workloads.items()})
    print("Times real time", table.round().to_string(), sep="\n")
    print("Times openSMILE", (table / table.iloc[-1]).round(1).to_string(), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    main(parser.parse_args().data)
