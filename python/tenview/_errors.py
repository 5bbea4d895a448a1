"""The exceptions. Each is also the built-in that Python, or NumPy, would raise."""


class Error(Exception):
    """The base of all of tenview's exceptions."""


class ArgumentError(Error, ValueError):
    """A value that the call cannot take."""


class RangeError(Error, IndexError, ValueError):
    """An index, axis or region outside the view."""


class ShapeError(Error, ValueError):
    """Shapes or axis names that do not go together."""


class DTypeError(Error, TypeError, ValueError):
    """An unknown element type, a refused conversion, or an argument of the wrong type."""


class CapabilityError(Error, ValueError):
    """The view cannot do that: it is read-only, say."""


class ExportError(CapabilityError, BufferError):
    """The view's memory cannot be shared in the way that was asked."""


class ValueOverflowError(Error, OverflowError, ValueError):
    """A value does not fit its new type."""


class LimitError(Error, ValueError, OverflowError):
    """A size, rank or nesting depth above tenview's limits."""


class BusyError(Error, BufferError, ValueError):
    """The layout cannot change while something depends on it."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed."""


class FileError(Error, OSError):
    """Reading or writing failed."""


class NotFoundError(FileError, FileNotFoundError):
    """There is no such file."""


class MissingError(NotFoundError, KeyError):
    """A File has no tensor of that name."""


class ExistsError(FileError, FileExistsError):
    """The file is there already."""


class DeniedError(FileError, PermissionError):
    """The system denied access to a file."""


class FormatError(Error, ValueError):
    """A damaged file, or one of no known format."""


class UnsupportedError(Error, ValueError):
    """Valid input that tenview does not handle."""


class DeviceError(Error, RuntimeError):
    """There is no OpenCL device, or it or its driver failed."""


# In the order of tv_status.
BY_STATUS: tuple[type[Error], ...] = (
    Error,
    ArgumentError,
    RangeError,
    ShapeError,
    DTypeError,
    CapabilityError,
    ValueOverflowError,
    LimitError,
    BusyError,
    OutOfMemoryError,
    FileError,
    NotFoundError,
    ExistsError,
    DeniedError,
    FormatError,
    UnsupportedError,
    DeviceError,
)
