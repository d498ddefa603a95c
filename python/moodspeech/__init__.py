"""Speech features and leak-proof mood evaluation for phone calls. A research tool, not a medical device."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from moodspeech.errors import MoodspeechError as MoodspeechError

if TYPE_CHECKING:
    from moodspeech.speech.call import extract as extract

# Loaded on first use: scikit-learn and pandas take a second to import, and extraction needs neither.
_HOMES = {
    "__version__": "_core",
    "frames": "speech.frames",
    "extract": "speech.call",
    "perturbation": "speech.perturbation",
    "turns": "speech.turns",
    "dialogue_features": "speech.dialogue",
    "extract_corpus": "corpus.batch",
    "read_store": "corpus.store",
    "export": "corpus.export",
    "read_assessments": "study.assessments",
    "load_study": "study.study",
    "check": "study.account",
    "mood_effects": "stats.mixed",
    "effects": "stats.effects",
    "evaluate": "learn.evaluate",
    "PercentileSVM": "learn.percentile_svm",
    "train": "learn.train",
    "load_model": "learn.model_file",
    "predict": "learn.predict",
    "monitor": "learn.monitor",
    "write_report": "report.html",
    "inspect": "report.inspect",
    "write_rttm": "report.annotations",
    "write_textgrid": "report.annotations",
}

__all__ = ["MoodspeechError"]
__all__ += [name for name in _HOMES if not name.startswith("_")]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'moodspeech' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"moodspeech.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
