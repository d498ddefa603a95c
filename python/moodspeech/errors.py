"""The errors that a user's input can cause. Each message names the input, the cause and a remedy."""


class MoodspeechError(Exception):
    """Base of every error that the user's input can cause."""


class AudioError(MoodspeechError):
    """A recording or an array cannot be used."""


class TableError(MoodspeechError):
    """A manifest, a rating sheet or a table of turns cannot be used."""


class StoreError(MoodspeechError):
    """A feature store cannot be read or extended."""


class StudyError(MoodspeechError):
    """The data cannot support the analysis that was asked for."""


class ModelError(MoodspeechError):
    """A saved model cannot be read, or does not suit the features."""


class OptionError(MoodspeechError):
    """An argument has a value that makes no sense."""


def printable(text: str) -> str:
    """Text fit for a message or a title. A file's name may hold terminal codes, or bytes that are not text."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
