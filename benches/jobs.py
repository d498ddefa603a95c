"""The calls that are timed, shared by the pytest-benchmark suites and the timing table.

Each entry takes the files of `synthetic`, prepares what must not be timed, and returns the call to time.
"""

from functools import partial

import moodspeech as ms

RECORDING_JOBS = {
    "frames": lambda files: partial(ms.frames, files.patient),
    "extract_acoustic": lambda files: partial(ms.extract, files.patient),
    "extract_invariant": lambda files: partial(ms.extract, files.patient, features="invariant"),
    "extract_rhythm": lambda files: partial(ms.extract, files.patient, features="rhythm"),
    "perturbation": lambda files: partial(ms.perturbation, files.patient),
    "turns_separate": lambda files: partial(ms.turns, files.patient, clinician=files.clinician),
    "turns_mixed": lambda files: partial(ms.turns, files.patient, mixed=files.mixed),
    "turns_given": lambda files: partial(ms.turns, given=files.turns),
    "dialogue_features": lambda files: partial(ms.dialogue_features, ms.turns(given=files.turns)),
    "write_rttm": lambda files: partial(ms.write_rttm, ms.turns(given=files.turns), files.folder / "out.rttm"),
    "write_textgrid": lambda files: partial(ms.write_textgrid, ms.turns(given=files.turns), files.folder / "out.grid"),
    "inspect": lambda files: lambda: ms.inspect(files.patient).write_picture(files.folder / "out.png"),
}


def _effects(files):
    return partial(ms.effects, files.store, files.sheet, features="acoustic")


def _monitor(files):
    return partial(ms.monitor, files.store, assessments=files.sheet)


def _quick_evaluation(files):
    """Two features give a report of the same size as all of them."""
    store = ms.read_store(files.store)
    features = store.segments[["call_id", "pitch_hz_mean", "vad_binary_mean"]]
    table = store.calls[["call_id", "participant", "time", "kind"]].merge(features)
    return partial(ms.evaluate, table, files.sheet, kernel="linear", jobs=1)


def _report(job):
    return lambda files: partial(ms.write_report, job(files)(), files.folder / "out.html")


STUDY_JOBS = {
    "read_store": lambda files: partial(ms.read_store, files.store),
    "export_csv": lambda files: partial(ms.export, files.store, files.folder / "out.csv"),
    "export_parquet": lambda files: partial(ms.export, files.store, files.folder / "out.parquet"),
    "read_assessments": lambda files: partial(ms.read_assessments, files.sheet),
    "load_study": lambda files: partial(ms.load_study, files.store, files.sheet),
    "check": lambda files: partial(ms.check, files.store, files.sheet),
    "effects": _effects,
    "evaluate": lambda files: partial(ms.evaluate, files.store, files.sheet, kernel="linear", jobs=1),
    "train": lambda files: partial(ms.train, files.store, files.sheet, kernel="linear", jobs=1),
    "load_model": lambda files: partial(ms.load_model, files.model),
    "predict": lambda files: partial(ms.predict, files.model, files.store),
    "monitor": _monitor,
    "write_report_effects": _report(_effects),
    "write_report_evaluation": _report(_quick_evaluation),
    "write_report_monitoring": _report(_monitor),
}
