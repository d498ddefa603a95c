"""Decoding with FFmpeg through PyAV. Sound is placed by its timestamps, so what a file leaves out stays a pause."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import chain

import av
import numpy as np
from av.audio.frame import format_dtypes
from av.container import InputContainer

from moodspeech.audio import amr, ffmpeg_bulk
from moodspeech.audio.arrays import to_full_scale
from moodspeech.audio.stream import BLOCK_FRAMES, Block, Stream, check_limits
from moodspeech.errors import AudioError

# Left to itself, FFmpeg also follows playlists to other files and to the network.
_FORMATS = "aac,aiff,amr,asf,au,caf,flac,gsm,matroska,mov,mp3,nistsphere,ogg,w64,wav"
# The length of other formats is a guess from the bit rate.
_STATES_LENGTH = ("flac", "matroska", "mov", "nistsphere", "ogg")
# In bulk, a read error looks like the end. Only a stated length of the whole file shows that nothing is missing.
_BULK_FORMATS = ("matroska", "mov")
# Recorders stamp packets by the wall clock; a smaller step than this is their jitter.
_GAP_S = 0.06
_END_TOLERANCE_S = 0.3
_BACKGROUND_FRAMES = 25


@contextmanager
def open_stream(path: str, flags: set[str], *, to_end_of_file: bool, in_bulk: bool) -> Iterator[Stream]:
    """Decode a file. With `to_end_of_file`, the length in a WAV header is ignored.

    `in_bulk` is faster, but may raise `UndecodedError` where a file needs repair.
    """
    options = {"format_whitelist": _FORMATS, "protocol_whitelist": "file", "ignore_length": str(int(to_end_of_file))}
    try:
        with av.open("file:" + path, container_options=options, metadata_errors="ignore") as container:
            timeline = _Timeline(container, flags)
            in_bulk = (
                in_bulk and timeline.format_name in _BULK_FORMATS and timeline.stated_s > 0 and not timeline.is_amr
            )
            with closing(timeline.bulk_blocks(path) if in_bulk else timeline.blocks()) as blocks:
                first = next(blocks)  # only a decoded frame tells the real rate: HE-AAC doubles the header's
                yield Stream(timeline.rate_hz, timeline.channels, chain([first], blocks), flags)
    except av.FFmpegError as error:
        raise AudioError(
            f"it is damaged, or is not audio in a format that can be read ({error.strerror}). "
            "Check that it plays, and save it as WAV."
        ) from error


class _Timeline:
    """Turns packets into blocks, filling the time that they skip."""

    def __init__(self, container: InputContainer, flags: set[str]) -> None:
        tracks = container.streams.audio
        if len(tracks) > 1:
            raise AudioError(
                f"it has {len(tracks)} audio tracks. Save the patient's, for example the first with "
                "`ffmpeg -i FILE -map 0:a:0 patient.wav`."
            )
        if not tracks or tracks[0].codec_context is None:
            raise AudioError("it has no audio in a codec that can be read. Check that it plays, and save it as WAV.")
        self.container, self.track, self.flags = container, tracks[0], flags
        self.codec = self.track.codec_context
        self.codec.thread_count = 1
        self.is_amr = self.codec.name in amr.CODECS
        self.rate_hz, self.channels = self.codec.sample_rate, self.codec.channels
        # FLAC counts samples, whatever rate FFmpeg read from stray bytes before the first frame.
        is_flac = container.format.name == "flac" and self.rate_hz
        self.tick_s = 1 / self.rate_hz if is_flac else float(self.track.time_base or 0)
        self.origin = self.track.start_time or 0
        self.end_s = 0.0
        self.format_name = container.format.name.split(",")[0]
        self.stated_s = self._stated_s()
        check_limits(self.rate_hz, self.channels, self.stated_s * self.rate_hz)
        self.recent = np.zeros((1, 1), np.float32)

    def _stated_s(self) -> float:
        # An MP3 has a start time only if it has the header that also gives its length.
        if self.format_name not in _STATES_LENGTH and not (self.format_name == "mp3" and self.origin):
            return 0.0
        if self.track.duration:
            return self.track.duration * self.tick_s
        return (self.container.duration or 0) / av.time_base if len(self.container.streams) == 1 else 0.0

    def bulk_blocks(self, path: str) -> Generator[Block, None, None]:
        for frame in ffmpeg_bulk.frames(path, self.format_name, self.stated_s, _GAP_S):
            self.rate_hz, self.channels = frame.sample_rate, frame.layout.nb_channels
            yield _to_block(frame)

    def blocks(self) -> Generator[Block, None, None]:
        """At least one block, or an error."""
        queue = av.AudioFifo()  # converting each 20 ms frame to an array would cost as much as decoding it
        count = queued = 0
        gap_s = amr.FRAME_S / 2 if self.is_amr else _GAP_S
        for start_s, frame in self._amr_frames() if self.is_amr else self._frames():
            if not count:
                self.rate_hz, self.channels = frame.sample_rate, frame.layout.nb_channels
            has_gap = start_s - count / self.rate_hz > gap_s
            if queued and (has_gap or queued >= BLOCK_FRAMES):
                yield self._drain(queue)
                queued = 0
            if has_gap:
                yield from self._fill(count, start_s, frame.format.packed.name == "s16")
                count = round(start_s * self.rate_hz)
            frame.pts = None
            try:
                queue.write(frame)
            except ValueError:
                raise AudioError(
                    f"its rate, channels or sample format change after {count / self.rate_hz:.1f} s. "
                    "Convert it with `ffmpeg -i FILE call.wav`."
                ) from None
            length = frame.samples
            count += length
            queued += length
        if queued:
            yield self._drain(queue)
        if self.is_amr:
            yield from self._fill(count, self.end_s, as_int16=False)
        length_s = max(count / self.rate_hz, self.end_s)
        if not length_s:
            raise AudioError("none of its audio can be decoded. Copy it from the recorder again.")
        if length_s < self.stated_s - _END_TOLERANCE_S:
            self.flags.add("truncated")

    def _frames(self) -> Iterator[tuple[float, av.AudioFrame]]:
        packets = bad_packets = 0
        origin = None
        decode, tick_s = self.codec.decode, self.tick_s
        for packet in self.container.demux(self.track):
            packets += 1
            try:
                frames = decode(packet)
            except av.FFmpegError:
                bad_packets += 1
                self.flags.add("damaged")
                continue
            for frame in frames:
                pts = frame.pts or 0
                if origin is None:  # a decoder's own delay is no gap
                    origin = self.origin if bad_packets else pts
                yield (pts - origin) * tick_s, frame
        if 4 * bad_packets > packets:
            raise AudioError(f"{bad_packets} of its {packets} packets are damaged. Copy it from the recorder again.")

    def _amr_frames(self) -> Iterator[tuple[float, av.AudioFrame]]:
        name, decode = self.codec.name, self.codec.decode
        for packet in self.container.demux(self.track):
            data = bytes(packet)
            if data and packet.pts is not None:
                self.end_s = max(self.end_s, (packet.pts - self.origin) * self.tick_s)
            for speech in amr.split_frames(data, name):
                try:
                    for frame in decode(packet if speech == data else av.Packet(speech)) if speech else ():
                        yield self.end_s, frame
                except av.FFmpegError:
                    self.flags.add("damaged")
                self.end_s += amr.FRAME_S

    def _drain(self, queue: av.AudioFifo) -> Block:
        frame = queue.read()
        assert frame is not None
        block = _to_block(frame)
        if self.is_amr:
            length = round(amr.FRAME_S * self.rate_hz)
            self.recent = block[-_BACKGROUND_FRAMES * length :, 0].reshape(-1, length)
        return block

    def _fill(self, first: int, until_s: float, as_int16: bool) -> Iterator[Block]:
        end = round(until_s * self.rate_hz)
        check_limits(self.rate_hz, self.channels, end)
        for start in range(first, end, BLOCK_FRAMES):
            block = np.zeros((min(BLOCK_FRAMES, end - start), self.channels), np.int16 if as_int16 else np.float32)
            if self.is_amr:
                block[:, 0] = amr.comfort_noise(self.recent, len(block))
            else:
                self.flags.add("gaps_filled")
            yield block


def _to_block(frame: av.AudioFrame) -> Block:
    if frame.format.packed.name == "s64":
        raise AudioError("it has 64-bit integer samples. Convert it with `ffmpeg -i FILE call.wav`.")
    channels, dtype = frame.layout.nb_channels, format_dtypes[frame.format.name]
    if frame.format.is_planar and channels > 1:
        return to_full_scale(frame.to_ndarray().T)
    # to_ndarray would copy even a single plane.
    return to_full_scale(
        np.frombuffer(memoryview(frame.planes[0]), dtype, frame.samples * channels).reshape(-1, channels)
    )
