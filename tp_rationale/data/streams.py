"""From a file to its bytes and its text, in the encodings that people save.

gzip is unpacked within the limits, and the system's errors become messages.
"""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from tp_rationale import limits
from tp_rationale.data.table import Reading
from tp_rationale.errors import RationaleError
from tp_rationale.messages import printable, quoted

STANDARD_INPUT = "-"
HEAD_BYTES = 1 << 18
_GZIP = b"\x1f\x8b"
_JSON_DOCUMENT = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\[|\{\s*\n|.*[\[{]\s*\n)")

_MARKS = {b"\xff\xfe\0\0": "utf_32", b"\0\0\xfe\xff": "utf_32", b"\xff\xfe": "utf_16", b"\xfe\xff": "utf_16"}
_WIDE = "utf_16_le utf_16_be utf_8"
_NON_LATIN = "cp1251 koi8_r cp1253 cp1255 cp1256 cp874 cp932 euc_jp gb18030 big5 cp949"
_STRAY = re.compile("[\udc80-\udcff]")
_WESTERN = {0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)}


def name_of(source: str | Path) -> str:
    """Name a source in a message."""
    return "standard input" if str(source) == STANDARD_INPUT else printable(source)


def as_path(source: str | Path) -> Path:
    """Expand `~`, leaving a name such as `~$book.xlsx` as it is."""
    try:
        return Path(source).expanduser()
    except RuntimeError:
        return Path(source)


def kind_of(source: str | Path) -> tuple[bool, bool]:
    """Tell whether a source is a folder, and whether it is a regular file."""
    try:
        return (source.is_dir(), source.is_file()) if isinstance(source, Path) else (False, False)
    except OSError:  # opening it will give the reason
        return False, False


def check_unpacked_size(name: str, unpacked: int, packed: int, streaming: bool = False) -> None:
    """Refuse a compressed file that grows past the limits."""
    ratio = limits.MAX_STREAMED_RATIO if streaming else limits.MAX_UNPACKED_RATIO
    if unpacked > limits.MAX_UNPACKED_BYTES and not streaming:
        size = f"{limits.MAX_UNPACKED_BYTES:,} bytes"
    elif unpacked > max(limits.RATIO_FREE_BYTES, packed * ratio):
        size = f"{ratio} times its size"
    else:
        return
    raise RationaleError(
        f"{name} unpacks to more than {size}, which is the limit. "
        "If the file is sound, save its rows as an uncompressed CSV file."
    )


class _Replayed(io.RawIOBase):
    """A stream whose head was read to see what it is, and is given again. Works on pipes too."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.head: bytes = stream.read(HEAD_BYTES)
        self._pending = memoryview(self.head)
        self.given = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._pending:
            data, self._pending = bytes(self._pending[: len(buffer)]), self._pending[len(buffer) :]
        else:
            data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self.given += len(data)
        return len(data)


class _Unpacked:
    """A gzip stream that stops at the limits."""

    def __init__(self, packed: _Replayed, name: str, streaming: bool) -> None:
        self._packed, self._name, self._streaming = packed, name, streaming
        self._stream = gzip.GzipFile(fileobj=io.BufferedReader(packed))
        self._given = 0

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self._given += len(data)
        check_unpacked_size(self._name, self._given, self._packed.given, self._streaming)
        return data


def opened(file: Any, name: str, streaming: bool = False) -> tuple[bytes, io.BufferedReader]:
    """Return the first bytes of an open file, and a stream of all of them."""
    stream = _Replayed(file)
    if stream.head.startswith(_GZIP):
        stream = _Replayed(_Unpacked(stream, name, streaming))
    return stream.head, io.BufferedReader(stream, 1 << 16)


@contextmanager
def open_bytes(source: str | Path, streaming: bool = False) -> Iterator[tuple[bytes, io.BufferedReader]]:
    """Give the first bytes of a file or of standard input, and a stream of all of them."""
    name = name_of(source)
    try:
        with ExitStack() as stack:
            file = (
                sys.stdin.buffer if source == STANDARD_INPUT else stack.enter_context(Path(source).open("rb"))
            )
            yield opened(file, name, streaming)
    except FileNotFoundError as error:
        raise RationaleError(f"There is no file {name}. Check its name and its folder.") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise RationaleError(f"{name} is a damaged or cut gzip file. Copy or download it again.") from error
    except OSError as error:
        raise RationaleError(
            f"Cannot read {name}: {error.strerror or printable(error)}. Give a file that you may read."
        ) from error


def bounded_lines(text: io.TextIOBase, name: str) -> Iterator[str]:
    """Give each line with its line break, never holding more than the limit on a row."""
    number = 0
    while line := text.readline(limits.MAX_ROW_CHARACTERS + 1):
        number += 1
        if len(line) > limits.MAX_ROW_CHARACTERS:
            raise row_too_long(name, f"line {number}")
        yield line


def row_too_long(name: str, place: str) -> RationaleError:
    """The error for a row past the limit."""
    return RationaleError(
        f"{name}, {place}: a row may have {limits.MAX_ROW_CHARACTERS:,} characters, and this one has more. "
        "Shorten or remove it, or close a quote that was left open."
    )


def numbered_lines(path: str | Path) -> Iterator[tuple[int, str]]:
    """Give the lines of a UTF-8 file that are not blank, with their numbers and without line breaks."""
    with open_bytes(path) as (_, stream):
        text = io.TextIOWrapper(stream, "utf-8-sig", errors="replace")
        for number, line in enumerate(bounded_lines(text, name_of(path)), 1):
            if line.strip():
                yield number, line.rstrip("\n")


def check_rows(name: str, rows: int) -> None:
    """Refuse more rows than are held in memory."""
    if rows > limits.MAX_ROWS:
        raise RationaleError(f"A file may have {limits.MAX_ROWS:,} rows, and {name} has more. Use a part.")


def survey(path: str | Path, streaming: bool) -> bool:
    """Tell whether a file is gzip. Run through it once, so that damage and limits show before any parsing."""
    with open_bytes(path, streaming) as (head, stream), Path(path).open("rb") as file:
        is_packed = file.read(2) == _GZIP
        has_lines = not streaming and b"\0" not in head and not _JSON_DOCUMENT.match(head)
        size, in_quotes, rows = 0, False, 0 if head.startswith(b"{") else -1  # a header is no row
        while (is_packed or has_lines) and (chunk := stream.read(HEAD_BYTES)):
            if (size := size + len(chunk)) > 2 * limits.RATIO_FREE_BYTES and streaming:
                break
            if has_lines:
                parts = chunk.split(b'"')
                outside = b"q".join(parts[in_quotes::2]).replace(b"\r", b"")
                in_quotes ^= len(parts) % 2 == 0
                rows += outside.count(b"\n") - len(re.findall(b"\n(?=\n)", outside))
                check_rows(name_of(path), rows)
        return is_packed


def find_encoding(head: bytes, name: str) -> str:
    """Tell the encoding from a file's first bytes."""
    if marked := next((encoding for mark, encoding in _MARKS.items() if head.startswith(mark)), None):
        return marked
    is_wide = head.count(0) > max(len(head) / 50, 2)
    if not is_wide:
        text = head.decode("utf-8", "surrogateescape")
        stray = len(_STRAY.findall(text))
        if 2 * stray <= len(text) - len(text.encode("ascii", "ignore")):
            return "utf_8"
        # Detectors mistake Western text, with its accent here and there. Other scripts have words of high bytes.
        if sum(map(len, re.findall(rb"[\x80-\xff]{4,}", head))) <= max(stray / 2, 20):
            return "cp1252"
    from charset_normalizer import from_bytes

    # The head may end inside a character.
    sample = head.rpartition(b"\n")[0] if len(head) >= HEAD_BYTES else head
    sample = sample[: len(sample) // 2 * 2] if is_wide else sample
    best = from_bytes(sample or head, cp_isolation=(_WIDE if is_wide else _NON_LATIN).split()).best()
    if is_wide and (
        best is None or len(re.findall("[\0-\x08\x0e-\x19]", str(best))) > max(len(head) / 25, 3)
    ):
        raise RationaleError(f"{name} is not text. Save it as CSV, JSON Lines, Excel (.xlsx) or Parquet.")
    return best.encoding if best else "cp1252"


class Decoded:
    """The text of a byte stream. A byte that is not UTF-8, far into a file, is read as Windows-1252."""

    def __init__(
        self, head: bytes, stream: io.BufferedReader, encoding: str | None, reading: Reading
    ) -> None:
        self._reading, self._encoding = reading, encoding or find_encoding(head, reading.name)
        self._announced = encoding is not None
        is_lenient = encoding is None and self._encoding in ("utf_8", "cp1252")
        self._text = io.TextIOWrapper(
            stream, self._encoding, "surrogateescape" if is_lenient else "strict", ""
        )
        with self._decoding():
            self.head = head.decode(self._encoding, "replace").lstrip("\ufeff")

    def lines(self) -> Iterator[str]:
        """Give the lines with their line breaks."""
        with self._decoding():
            for line in bounded_lines(self._text, self._reading.name):
                if line != "\x1a":  # the end-of-file mark of DOS tools
                    yield line if line.isascii() else self._noted(line.lstrip("\ufeff"))

    def read(self, size: int) -> str:
        """Return up to `size` characters."""
        with self._decoding():
            return self._noted(self._text.read(size))

    def _noted(self, text: str) -> str:
        is_unicode = self._encoding.startswith("utf")
        odd = _STRAY.search(text) if is_unicode else re.search("[^\0-\x7f]", text)
        text = text.translate(_WESTERN) if odd else text
        if odd and not self._announced:
            self._announced = True
            name = "Windows-1252" if is_unicode else self._encoding.replace("cp125", "Windows-125")
            self._reading.notify(
                f"{self._reading.name} is not UTF-8, and was read as {name}: "
                f"{quoted(text[max(odd.start() - 12, 0) :].strip())}. If that looks wrong, use --set encoding=NAME."
            )
        return text

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            raise RationaleError(
                f"{self._reading.name} is not valid {self._encoding}. "
                "Save it as UTF-8, or name its encoding with --set encoding=NAME."
            ) from error
