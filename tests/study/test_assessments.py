import pandas as pd
import pytest
from moodspeech.errors import TableError
from moodspeech.study.assessments import read_assessments

HEADER = "participant,date,hamd,ymrs\n"
CLEAN = HEADER + "007,2024-03-04,4,2\n007,2024-03-18,,1\n012,2024-03-05,2,14\n"
REDCAP = """record_id,redcap_event_name,redcap_repeat_instrument,seen,dep,mania
007,baseline_arm_1,,,,
007,weekly_arm_1,hamd,03/04/2024,4,
007,weekly_arm_1,ymrs,03/04/2024,,2
007,weekly_arm_1,hamd,03/18/2024,-999,
007,weekly_arm_1,ymrs,03/18/2024,,1
007,weekly_arm_1,ymrs,-999,,-999
012,weekly_arm_1,hamd,03/05/2024,2,
012,weekly_arm_1,ymrs,03/05/2024,,14
"""
EXPECTED = pd.DataFrame(
    {
        "participant": ["007", "007", "012"],
        "date": pd.to_datetime(["2024-03-04", "2024-03-18", "2024-03-05"]).as_unit("us"),
        "hamd": [4, None, 2],
        "ymrs": [2.0, 1, 14],
    }
)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "ratings.csv").write_bytes(text.encode(encoding))
        return read_assessments(tmp_path / "ratings.csv", **options)

    return read


def test_ids_stay_text_and_a_blank_score_is_not_zero(read):
    pd.testing.assert_frame_equal(read(CLEAN), EXPECTED)
    pd.testing.assert_frame_equal(read_assessments(EXPECTED), EXPECTED)


def test_a_european_export_needs_no_option(read):
    text = "Étude;;;\r\n;;;\r\nParticipant ;Date;HAM-D;YMRS\r\n007;04.03.2024;4,0;2\r\n;;;\r\n007;18.03.2024;;1\r\n"
    pd.testing.assert_frame_equal(read(text + "012;05.03.2024;2,0;14\r\n", "cp1252"), EXPECTED)


def test_redcap_rows_are_joined(read):
    columns = {"date_column": "seen", "hamd_column": "dep", "ymrs_column": "mania"}
    pd.testing.assert_frame_equal(read(REDCAP, "utf-8-sig", missing=[-999], **columns), EXPECTED)
    with pytest.raises(TableError, match=r"row 5, column hamd: -999 is outside 0-52.*--missing -999"):
        read(REDCAP.replace("ymrs,-999", "ymrs,"), **columns)
    with pytest.raises(TableError, match=r"no column 'date' or 'hamd' or 'ymrs'.*seen, dep, mania.*--hamd-column"):
        read(REDCAP)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("7,2024-03-04,4,2\n7,2024-03-11,4,2\n7,2024-03-04,16,2", "row 2 and row 4.*4 and 16"),
        ("7,2024-03-04,4,61", "row 2, column ymrs: 61 is outside 0-60"),
        ("7,2024-03-04,ca. 4,2", "row 2, column hamd: 'ca. 4' is not a number"),
        ("7,03/04/2024,4,2", "day and month cannot be told apart.*--date-order"),
        ("7,,4,2", "row 2, column date: empty"),
        ("7,2024-03-04,4,2\n,2024-03-11,4,2", "row 3, column participant: empty"),
        ("", "no ratings"),
    ],
)
def test_bad_rows_are_named(read, rows, message):
    with pytest.raises(TableError, match=f"ratings.csv.*{message}"):
        read(HEADER + rows)


def test_one_column_cannot_be_both_scales(read):
    with pytest.raises(TableError, match="'ymrs' is named twice"):
        read(CLEAN, hamd_column="ymrs")


def test_a_repeated_row_counts_once(read):
    pd.testing.assert_frame_equal(read(CLEAN + "012,2024-03-05,2,14\n"), EXPECTED)


@pytest.mark.parametrize(
    ("typed", "known", "expected"),
    [
        (["7", "p01", "P01"], ["007", "P01"], ["007", "P01", "P01"]),
        (["7"], ["07", "007"], ["7"]),
        (["007", "7"], ["007"], ["007", "7"]),
        (["70"], ["7"], ["70"]),
    ],
)
def test_ids_take_the_spelling_of_the_calls_only_when_that_is_certain(read, typed, known, expected):
    rows = "".join(f"{text},2024-03-{day:02},4,2\n" for day, text in enumerate(typed, 1))
    assert list(read(HEADER + rows, known_ids=known)["participant"]) == expected


def test_ratings_go_by_the_local_date(read):
    text = "participant,date,hamd,ymrs,timezone\nA,2024-03-05T02:00Z,4,2,\nB,2024-03-05T02:00Z,4,2,Asia/Tokyo\n"
    assert list(read(text, timezone="America/Detroit")["date"].dt.day) == [4, 5]
