import json
from pathlib import Path

import moodspeech as ms
import pytest
from builders.corpora import assert_same_store, write_corpus
from moodspeech.errors import StoreError

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "store_format_1"


@pytest.fixture
def store(tmp_path):
    return ms.extract_corpus(write_corpus(tmp_path), tmp_path / "store").path


def test_what_is_not_a_store(tmp_path):
    with pytest.raises(StoreError, match="not a feature store"):
        ms.read_store(tmp_path / "nowhere")


def test_a_later_format_is_refused(store):
    (store / "moodspeech.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(StoreError, match="Upgrade"):
        ms.read_store(store)


@pytest.mark.parametrize("name", ["moodspeech.json", "calls.parquet", "segments/*.parquet"])
def test_a_damaged_file_is_named(store, name):
    path = next(store.glob(name))
    data = path.read_bytes()
    path.write_bytes(data[:60] + bytes(40) + data[100:])
    with pytest.raises(StoreError, match=path.name):
        ms.read_store(store)


def test_a_missing_calls_table_is_not_an_empty_store(store):
    (store / "calls.parquet").unlink()
    with pytest.raises(StoreError, match="is missing"):
        ms.read_store(store)


def test_lost_segments_are_noticed_and_extracted_again(tmp_path, store):
    next(store.glob("segments/*.parquet")).unlink()
    with pytest.raises(StoreError, match="files are missing"):
        ms.read_store(store)
    ms.extract_corpus(tmp_path / "calls.csv", store)
    assert_same_store(store, ms.extract_corpus(tmp_path / "calls.csv", tmp_path / "fresh").path)
