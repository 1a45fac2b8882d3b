"""What maskwatch raises for bad input. A message is one line: the file, then the cause."""


class MaskwatchError(Exception):
    """Something that the user can put right."""


class MediaError(MaskwatchError):
    """An image, video or camera cannot be read or written."""


class ModelError(MaskwatchError):
    """A model cannot be found, read, trained or exported."""


class DataError(MaskwatchError):
    """A data set or label file cannot be read."""


class SettingsError(MaskwatchError, ValueError):
    """An argument, option or configuration key has a value that makes no sense."""


def cause(error: BaseException) -> str:
    """A library's exception as one line, without the error number and file name of an OSError."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return " ".join(text.split())
