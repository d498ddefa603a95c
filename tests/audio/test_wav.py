import struct

import numpy as np
import pytest
from builders.recordings import speech, write
from hypothesis import given, settings
from hypothesis import strategies as st
from moodspeech.audio.load import load
from moodspeech.errors import AudioError


def with_sizes(path, stated_bytes, riff_bytes=None):
    data = bytearray(path.read_bytes())
    at = data.index(b"data") + 4
    struct.pack_into("<I", data, at, stated_bytes)
    struct.pack_into("<I", data, 4, min(at - 4 + stated_bytes, 2**32 - 1) if riff_bytes is None else riff_bytes)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT", "ULAW", "GSM610", "IMA_ADPCM"])
@pytest.mark.parametrize("stated_bytes", [0, 3120, 0x7FFFF000, 0xFFFFFFFF])
def test_a_header_left_unfinished_is_repaired(tmp_path, subtype, stated_bytes):
    path = write(tmp_path / "call.wav", speech() / 32768, subtype=subtype)
    whole = load(path)
    audio = load(with_sizes(path, stated_bytes))
    scale = [32768 if a.samples.dtype == np.int16 else 1 for a in (audio, whole)]
    np.testing.assert_allclose(audio.samples[:48000] / scale[0], whole.samples[:48000] / scale[1], atol=5e-3)
    assert audio.flags == ("header_repaired",)


@pytest.mark.parametrize("trailer", [b"LIST\4\0\0\0INFO", b"TAG" + bytes(125), b"ID3\3\0" + bytes(300), b"\0\0"])
@pytest.mark.parametrize("length", [0, 48000])
def test_tags_after_the_samples_are_not_sound(tmp_path, trailer, length):
    path = write(tmp_path / "call.wav", speech()[:length])
    path.write_bytes(path.read_bytes() + trailer)
    audio = load(path)
    assert np.array_equal(audio.samples, speech()[:length])
    assert audio.flags == ()


def test_wav_files_joined_with_cat_are_not_half_read(tmp_path):
    path = write(tmp_path / "call.wav", speech())
    path.write_bytes(path.read_bytes() * 2)
    with pytest.raises(AudioError, match="several WAV files"):
        load(path)


def test_24_bits_in_the_low_bytes_of_32_are_not_misread(tmp_path):
    words = (speech().astype(np.int32) << 8) & 0xFFFFFF
    with pytest.raises(AudioError, match="low bytes"):
        load(write(tmp_path / "call.wav", words, subtype="PCM_32"))


def test_a_frame_size_that_contradicts_the_bits(tmp_path):
    data = bytearray(write(tmp_path / "call.wav", speech()).read_bytes())
    data[32] = 4
    (tmp_path / "call.wav").write_bytes(data)
    with pytest.raises(AudioError, match="contradicts itself"):
        load(tmp_path / "call.wav")


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(
    kind=st.sampled_from([("WAV", "PCM_16"), ("WAVEX", "PCM_32"), ("RF64", "PCM_16"), ("WAV", "GSM610")]),
    changes=st.dictionaries(st.integers(4, 110), st.sampled_from([0, 1, 2, 0x7F, 0x80, 0xFE, 0xFF]), max_size=5),
    length=st.one_of(st.integers(0, 130), st.none()),
)
def test_any_damage_gives_audio_or_an_audio_error(tmp_path_factory, kind, changes, length):
    path = tmp_path_factory.getbasetemp() / "damaged.wav"
    data = bytearray(write(path, speech()[4000:6000], format=kind[0], subtype=kind[1]).read_bytes())
    for place, value in changes.items():
        data[place] = value
    path.write_bytes(data[:length])
    try:
        audio = load(path, channel=1)
    except AudioError:
        return
    assert np.isfinite(audio.samples).all()
    assert len(audio.samples) == pytest.approx(audio.duration_s * 8000, abs=1)
