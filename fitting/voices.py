"""Clean utterances from text-to-speech voices and from the recordings that may be fitted on."""

import csv
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile as sf
import soxr
from numpy.typing import NDArray

RATE_HZ = 8000
Sound = NDArray[np.float32]

PIPER_SENTENCES = {
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium": 80,
    "en/en_US/john/medium/en_US-john-medium": 110,
    "en/en_GB/cori/high/en_GB-cori-high": 50,
}
FLITE_VOICES = ("awb", "rms", "slt", "kal16")
ESPEAK_LANGUAGES = ("en", "de", "fr", "es", "ru", "hi", "cmn", "pl", "tr", "vi", "ar", "sv")
ESPEAK_VARIANTS = ("m1", "m3", "m7", "f1", "f2", "f4", "klatt", "klatt3")

_SLOTS = (
    "Well,|Oh,|Hmm,|Yeah,|No,|Honestly,|So|And then|Um,|You know,|Listen!|Okay.|Maybe|I guess|Wow!|Uh huh,||||",
    "my brother|the new doctor|she|we|nobody|that woman downstairs|"
    "Judge Roosevelt|your youngest boy|I|those six thieves",
    "never bought|was moving|should fetch|usually enjoys|picked up|has already eaten|will measure|forgot about|drove",
    "a huge yellow van|the cheap tickets|seven blue mugs|all our money|his old guitar|fresh fish soup|the evening news",
    "on Thursday|by the river|in a hurry|with Zoe and George|at eight fifty|again|this morning|every June|||",
    ".|?|!|, didn't they?|, believe me.|, but it's fine.|, why not?|, and I slept badly.|.|, which was lovely!",
)
_ANSWERS = ("Yes.", "No.", "Okay.", "Really?", "Thank you.", "Hello?", "Right.", "Bye bye!", "Sure.", "Oh no!", "Me?")


def sentence(rng: np.random.Generator) -> str:
    if rng.random() < 0.12:
        return str(rng.choice(_ANSWERS))
    *words, ending = (str(rng.choice(slot.split("|"))) for slot in _SLOTS)
    return " ".join(filter(None, words)) + ending


def piper_voices(rng: np.random.Generator) -> Iterator[Sound]:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice, SynthesisConfig

    onnxruntime.set_seed(0)
    for name, count in PIPER_SENTENCES.items():
        voice = PiperVoice.load(
            *(hf_hub_download("rhasspy/piper-voices", name + end) for end in (".onnx", ".onnx.json"))
        )
        for _ in range(count):
            style = SynthesisConfig(length_scale=rng.uniform(0.8, 1.3), noise_scale=rng.uniform(0.4, 0.9))
            speech = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(sentence(rng), style)])
            yield soxr.resample(speech, voice.config.sample_rate, RATE_HZ)


def _spoken_by(command: list[str]) -> Sound:
    """Run a synthesiser whose last argument is the file to write."""
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        subprocess.run([*command, file.name], check=True, capture_output=True)
        speech, rate_hz = sf.read(file.name, dtype="float32")
    return soxr.resample(speech, rate_hz, RATE_HZ)


def rule_voices(rng: np.random.Generator) -> Iterator[Sound]:
    for voice in FLITE_VOICES * 15:
        yield _spoken_by(["flite", "-voice", voice, "-t", sentence(rng), "-o"])
    for language in ESPEAK_LANGUAGES * 3:
        voice = f"{language}+{rng.choice(ESPEAK_VARIANTS)}"
        yield _spoken_by(["espeak-ng", sentence(rng), "-v", voice, "-s", str(rng.integers(120, 220)), "-w"])


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _with_spans(audio: Path, rows: list[dict[str, str]]) -> tuple[Sound, NDArray[np.float64]]:
    spans_s = np.array([(float(row["start_s"]), float(row["end_s"])) for row in rows]).reshape(-1, 2)
    return sf.read(audio, dtype="float32")[0], spans_s


def phone_sides(data: Path) -> Iterator[tuple[Sound, NDArray[np.float64]]]:
    """The HarperValleyBank sides marked `fit`, with their utterance timings."""
    folder = data / "harper_valley"
    for call in _rows(folder / "calls.csv"):
        turns = [turn for turn in _rows(folder / call["turns_path"]) if turn["is_speech"] == "1"]
        for side in ("caller", "agent"):
            if call[f"{side}_split"] == "fit":
                yield _with_spans(folder / call[f"{side}_path"], [turn for turn in turns if turn["speaker"] == side])


def meetings(data: Path) -> Iterator[tuple[Sound, NDArray[np.float64]]]:
    """The AMI excerpts named `trn*`. The others stay unseen, for scoring."""
    for path in sorted((data / "vad_ami/audio").glob("trn*.flac")):
        yield _with_spans(path, _rows(data / "vad_ami/labels" / f"{path.stem}.csv"))
