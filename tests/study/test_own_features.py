import numpy as np
import pandas as pd
import pytest
from builders.sheets import sheet_of, store_of
from moodspeech.errors import OptionError, TableError
from moodspeech.study.features import call_features, feature_sets
from moodspeech.study.own_features import open_features
from moodspeech.study.study import load_study

TABLE = pd.DataFrame(
    {
        "Participant": ["007", "007", "007", "012"],
        "time": ["2024-03-04 10:00", "2024-03-04 10:00", "2024-03-05 10:00", "2024-03-04 10:00"],
        "file": ["a.wav", "a.wav", "b.wav", "a.wav"],
        "kind": ["Assessment", "Assessment", "personal", None],
        "note": ["fine", "", "noisy", ""],
        "HAMD total": [3, 3, 3, 18],
        "f0": [1.0, 3.0, np.nan, 5.5],
        0: [0.5, 0.5, 1.5, 2.5],
    }
)
SHEET = sheet_of([("007", "2024-03-04", "euthymic"), ("012", "2024-03-04", "depressed")])


@pytest.mark.parametrize("form", ["frame", "indexed", "csv", "xlsx", "parquet"])
def test_own_features_become_a_study_without_the_scores(form, tmp_path):
    source = {"frame": TABLE, "indexed": TABLE.set_index(["Participant", "file"])}.get(form, tmp_path / f"own.{form}")
    if form in ("csv", "xlsx", "parquet"):
        getattr(TABLE.rename(columns=str), "to_excel" if form == "xlsx" else f"to_{form}")(source)
    study = load_study(source, SHEET)
    assert feature_sets(study.store) == {"own": ["f0", "0"]}
    assert list(study.calls["partition"]) == ["assessment", "adjacent", "day_of"]
    assert list(study.calls["mood"]) == ["euthymic", "euthymic", "depressed"]
    assert list(study.calls["segment_count"]) == [2, 1, 1]
    np.testing.assert_array_equal(call_features(study.store, "own"), [[2, 0.5], [np.nan, 1.5], [5.5, 2.5]])


def test_a_repeated_row_of_features_under_two_participants_is_duplicate_audio():
    table = pd.DataFrame({"participant": ["007", "012"], "time": "2024-03-04", **{f"f{i}": i / 7 for i in range(8)}})
    assert list(load_study(table, SHEET).losses["reason"]) == ["duplicate audio", "no usable call"]


def test_one_dirty_cell_does_not_drop_a_feature(tmp_path):
    TABLE.assign(f0=["1", "2", "about 3", "4"]).to_csv(tmp_path / "own.csv", index=False)
    with pytest.raises(TableError, match="row 4, column f0: 'about 3' is not a number"):
        open_features(tmp_path / "own.csv")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.drop(columns="time"), "no column 'time'"),
        (TABLE.drop(columns=["f0", 0]), "holds no features"),
        (TABLE.assign(kind="weekly"), "'weekly' is no kind of call"),
    ],
)
def test_unusable_tables_are_explained(table, message):
    with pytest.raises(TableError, match=message):
        open_features(table)


def test_call_features_come_from_calls_or_segments():
    store = store_of(
        [{"participant": "A", "time": "2024-03-04", "status": status} for status in ("ok", "failed", "ok")]
    )
    np.testing.assert_array_equal(call_features(store, "x, duration_s"), [[0.5, 60], [np.nan, 60], [2.5, 60]])
    with pytest.raises(OptionError, match="no features called 'rhythm'"):
        call_features(store, ["rhythm"])


def test_columns_that_give_the_mood_away_are_no_features(tmp_path):
    path = tmp_path / "features.csv"
    path.write_text(
        "participant,time,f0,sparse,typed,PHQ-9,is_depressed,mood_label,y\n"
        'a,2024-03-04,1.5e2,,"1,5",12,1,1,1\na,2024-03-05,-.5,2,3,4,0,0,0\n'
    )
    features = open_features(path).segments.iloc[:, 3:]
    assert features.fillna(-1).to_dict("list") == {"f0": [150, -0.5], "sparse": [-1, 2], "typed": [1.5, 3]}
