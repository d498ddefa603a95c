"""Speech features and leak-proof mood evaluation for phone calls. A research tool, not a medical device."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from moodspeech.errors import MoodspeechError as MoodspeechError

if TYPE_CHECKING:
    from moodspeech._core import __version__ as __version__
    from moodspeech.corpus.batch import extract_corpus as extract_corpus
    from moodspeech.corpus.export import export as export
    from moodspeech.corpus.store import read_store as read_store
    from moodspeech.learn.evaluate import evaluate as evaluate
    from moodspeech.learn.model_file import load_model as load_model
    from moodspeech.learn.monitor import monitor as monitor
    from moodspeech.learn.percentile_svm import PercentileSVM as PercentileSVM
    from moodspeech.learn.predict import predict as predict
    from moodspeech.learn.train import train as train
    from moodspeech.report.annotations import write_rttm as write_rttm
    from moodspeech.report.annotations import write_textgrid as write_textgrid
    from moodspeech.report.html import write_report as write_report
    from moodspeech.report.inspect import inspect as inspect
    from moodspeech.speech.call import extract as extract
    from moodspeech.speech.dialogue import dialogue_features as dialogue_features
    from moodspeech.speech.frames import frames as frames
    from moodspeech.speech.perturbation import perturbation as perturbation
    from moodspeech.speech.turns import turns as turns
    from moodspeech.stats.effects import effects as effects
    from moodspeech.stats.mixed import mood_effects as mood_effects
    from moodspeech.study.account import check as check
    from moodspeech.study.assessments import read_assessments as read_assessments
    from moodspeech.study.study import load_study as load_study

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
