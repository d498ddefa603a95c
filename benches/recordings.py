"""Long recordings and whole corpora for the benchmarks, cut from a folder of speech."""

import csv
from pathlib import Path
from statistics import NormalDist

import numpy as np
import soundfile
from moodspeech.audio.load import load

RATE_HZ = 8000
SOURCE_MINUTES = 30


def read_speech(folder):
    """Up to half an hour of the folder's WAV and FLAC files, joined, as 8 kHz int16."""
    pieces = []
    for path in sorted(path for path in Path(folder).rglob("*") if path.suffix in (".wav", ".flac")):
        samples = load(path, channel=1).samples
        pieces.append(samples if samples.dtype == np.int16 else (samples.clip(-1, 1) * 32767).astype(np.int16))
        if sum(map(len, pieces)) > SOURCE_MINUTES * 60 * RATE_HZ:
            break
    return np.concatenate(pieces)


def excerpt(speech, duration_s, start=0):
    """Wraps round when the speech runs out."""
    count = int(duration_s * RATE_HZ)
    return speech[start : start + count] if start + count <= len(speech) else np.resize(np.roll(speech, -start), count)


def paper_lengths_s(count):
    """Quantiles of the log-normal with the median (67 s) and mean (222 s) of the calls in Karam et al. 2014."""
    normal = NormalDist(sigma=np.sqrt(2 * np.log(222 / 67)))
    lengths_s = 67 * np.exp([normal.inv_cdf((rank + 0.5) / count) for rank in range(count)])
    return np.random.default_rng(0).permutation(lengths_s * 222 / lengths_s.mean())


def write_calls(folder, speech, lengths_s, distinct=None):
    """A WAV file per length, and their manifest. Files after the first `distinct` are links to those, to save disk."""
    folder.mkdir(parents=True)
    starts = np.random.default_rng(1).integers(len(speech), size=len(lengths_s))
    with (folder / "calls.csv").open("w", newline="") as file:
        manifest = csv.writer(file)
        manifest.writerow(["path", "participant", "time"])
        for number, (length_s, start) in enumerate(zip(lengths_s, starts, strict=True)):
            if distinct and number >= distinct:
                (folder / f"{number}.wav").hardlink_to(folder / f"{number % distinct}.wav")
            else:
                soundfile.write(folder / f"{number}.wav", excerpt(speech, length_s, start), RATE_HZ)
            manifest.writerow([f"{number}.wav", f"P{number % 6}", f"2024-01-{number % 28 + 1:02d}T12:00"])
    return folder / "calls.csv"
