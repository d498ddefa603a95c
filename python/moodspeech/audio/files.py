"""Choose a file's decoder by its content, never by its name."""

import os
import re
import stat
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from io import BufferedReader
from typing import TypeVar

from moodspeech.audio import wav
from moodspeech.audio.stream import Stream, UndecodedError
from moodspeech.errors import AudioError

Result = TypeVar("Result")
_HEAD_BYTES = 1024
_MAX_OGG_PAGE_BYTES = 65_307


def decode(path: str, consume: Callable[[Stream], Result]) -> Result:
    """Run `consume` on the file's stream. It is called afresh if a decoder gives up part way."""
    if "\0" in path:
        raise AudioError("it is not a possible file name. Check the path.")
    status = os.stat(path)  # noqa: PTH116 (a Path costs a tenth of reading a short call)
    if not stat.S_ISREG(status.st_mode):
        raise AudioError("it is a folder, pipe or device. Name one recording, or use `moodspeech extract`.")
    if not status.st_size:
        raise AudioError("the file is empty (0 bytes). Copy it from the recorder again.")
    with open(path, "rb") as file:  # noqa: PTH123
        head = file.read(_HEAD_BYTES)
        flags: set[str] = set()
        runs_past_header = False
        if wav.is_wav(head):
            layout = wav.read_layout(file, status.st_size)
            if layout.sample_bytes:
                return consume(wav.pcm_stream(file, layout))
            flags, runs_past_header = layout.flags, layout.real_bytes > layout.stated_bytes
        if head.startswith(b"NIST_1A") and re.search(rb"law,embedded-shorten", head):
            raise AudioError(
                "it is SPHERE with Shorten-compressed mu-law, which only LDC's sph2pipe decodes. "
                "Convert it with `sph2pipe -p -f wav FILE.sph FILE.wav`."
            )
        if head.startswith(b"OggS") and not _ends_ogg_stream(file, status.st_size):
            flags.add("truncated")
        is_mp4 = head[4:8] == b"ftyp"
        if not (runs_past_header or is_mp4):
            from moodspeech.audio import sndfile

            with suppress(UndecodedError), sndfile.open_stream(file.fileno(), head, flags) as stream:
                return consume(stream)
        if is_mp4:
            _require_mp4_index(file, status.st_size)

    from moodspeech.audio import ffmpeg

    open_stream = partial(ffmpeg.open_stream, path, flags, to_end_of_file=runs_past_header)
    with suppress(UndecodedError), open_stream(in_bulk=True) as stream:
        return consume(stream)
    with open_stream(in_bulk=False) as stream:
        return consume(stream)


def _ends_ogg_stream(file: BufferedReader, file_bytes: int) -> bool:
    """Whether the last page says that it is the last. Ogg states no length that a cut file would fall short of."""
    file.seek(max(file_bytes - _MAX_OGG_PAGE_BYTES, 0))
    last_page = file.read().rpartition(b"OggS\0")[2]
    return bool(last_page and last_page[0] & 4)


def _require_mp4_index(file: BufferedReader, file_bytes: int) -> None:
    """Name the usual reason for an unreadable M4A or 3GP file, which FFmpeg calls only "invalid data"."""
    start = 0
    while start < file_bytes:
        file.seek(start)
        box = file.read(16)
        if box[4:8] == b"moov":
            return
        size = int.from_bytes(box[8:] if box[:4] == b"\0\0\0\1" else box[:4])
        if size < 8:
            break
        start += size
    raise AudioError(
        "it is an MP4, M4A or 3GP file cut off before its index (the moov box), so it cannot be decoded. "
        "Copy it from the recorder again."
    )
