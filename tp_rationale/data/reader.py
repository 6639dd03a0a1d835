"""The one reader of users' files, as a table or as texts to explain.

It tells the format from the content, and then from the name.
"""

import io
import re
import shutil
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from tp_rationale.data import columns
from tp_rationale.data.cells import as_json, as_text, check_length, text_of
from tp_rationale.data.exports import read_export
from tp_rationale.data.exports.annotations import agreed, grouped
from tp_rationale.data.formats import frames
from tp_rationale.data.formats.class_folders import is_visible, read_folder, shards_in
from tp_rationale.data.formats.delimited import read_delimited
from tp_rationale.data.formats.frames import as_list, frame_table, is_frame, with_class_names
from tp_rationale.data.formats.json_rows import is_json, read_json
from tp_rationale.data.formats.rasa import is_rasa, read_rasa
from tp_rationale.data.formats.spreadsheet import read_workbook
from tp_rationale.data.streams import (
    STANDARD_INPUT,
    Decoded,
    as_path,
    check_unpacked_size,
    kind_of,
    name_of,
    open_bytes,
    opened,
    survey,
)
from tp_rationale.data.table import Reading, Row, Table, joined, peek, plain_name, row_size
from tp_rationale.errors import RationaleError, UsageError
from tp_rationale.examples import Columns
from tp_rationale.messages import Notify, counted, listed, printable, quoted
from tp_rationale.settings.data_settings import DataSettings, as_names

_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ARROW = (frames.PARQUET, frames.ARROW_FILE, frames.ARROW_STREAM)
_UNREAD = {
    b"%PDF-": "a PDF file",
    b"BZh91AY": "packed with bzip2",
    b"\xfd7zXZ": "packed with xz",
    b"\x28\xb5\x2f\xfd": "packed with zstd",
    b"SQLite format 3": "an SQLite database",
    b"\x80\x04\x95": "a pickle, which could run code",
    b"\x80\x05\x95": "a pickle, which could run code",
    b"<?xml ": "an XML file",
    b"<!DOCTYPE html": "a web page",
}

_NAMED_FAULTS = 5


@contextmanager
def open_table(
    source: str | Path,
    settings: DataSettings,
    notify: Notify,
    preferred: Iterable[str] = (),
    texts_only: bool = False,
    votes: bool = True,
) -> Iterator[Table]:
    """Open a file, a folder or `-` as a table, whose rows can be read while the block lasts."""
    wanted = map(plain_name, (*settings.named_columns(), *preferred))
    reading = Reading(
        name_of(source), notify, frozenset(n for n in wanted if n and not n.isdigit()), texts_only, votes
    )
    source = STANDARD_INPUT if str(source) == STANDARD_INPUT else as_path(source)
    try:
        with ExitStack() as stack:
            yield read_export(_read(source, settings, reading, stack), reading)
    except MemoryError:
        raise RationaleError(f"{reading.name} does not fit in memory. Use a part of its rows.") from None


def open_frame(frame: Any, reading: Reading) -> Table:
    """Read a data frame, or a data set of Hugging Face."""
    features = (
        frame.features.to_dict() if hasattr(frame, "column_names") and hasattr(frame, "features") else {}
    )
    return read_export(with_class_names(frame_table(frame, reading.name), features), reading)


def _read(source: str | Path, settings: DataSettings, reading: Reading, stack: ExitStack) -> Table:
    is_folder, is_file = kind_of(source)
    if is_folder:
        if shards := shards_in(Path(source)):
            return joined([_read(shard, settings, reading, stack) for shard in shards])
        return read_folder(Path(source), settings.encoding, reading)
    is_plain = is_file and not survey(source, reading.texts_only)
    head, stream = stack.enter_context(open_bytes(source, reading.texts_only))
    return _parse(Path(source), is_plain, head, stream, settings, reading, stack)


def _parse(
    path: Path,
    is_plain: bool,
    head: bytes,
    stream: io.BufferedReader,
    settings: DataSettings,
    reading: Reading,
    stack: ExitStack,
) -> Table:
    """Read a stream of bytes. `is_plain` says that the file at `path` holds just those."""
    for magic, kind in _UNREAD.items():
        if head.startswith(magic):
            raise RationaleError(f"{reading.name} is {kind}. Save its rows as CSV, JSON Lines or .xlsx.")
    if head.startswith((_ZIP, _OLD_WORKBOOK, *_ARROW)):  # these are not read from start to end
        file: IO[bytes] = stack.enter_context(path.open("rb") if is_plain else tempfile.TemporaryFile())  # noqa: SIM115
        if not is_plain:
            shutil.copyfileobj(stream, file)
        if head.startswith(_ARROW):
            return frames.read_arrow(file, head, reading)
        if head.startswith(_ZIP) and (table := _unzip(file, settings, reading, stack)):
            return table
        return read_workbook(file, settings, reading)

    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    text = Decoded(head, stream, settings.encoding, reading)
    if settings.delimiter is None and is_json(text.head, suffix):
        return read_json(text, suffix, settings.header, reading)
    if settings.delimiter is None and is_rasa(text.head, suffix):
        return read_rasa(text.head, text.lines(), reading)
    return read_delimited(text.lines(), suffix, settings, reading)


def _unzip(file: IO[bytes], settings: DataSettings, reading: Reading, stack: ExitStack) -> Table | None:
    """Read an archive's only file, or doccano's one for each annotator. Return None for a workbook."""
    try:
        archive = zipfile.ZipFile(file)  # it gives no more of a member than its stated size
        check_unpacked_size(
            reading.name, sum(member.file_size for member in archive.infolist()), file.seek(0, 2)
        )
        if any(
            name.startswith("xl/") or name in ("[Content_Types].xml", "mimetype")
            for name in archive.namelist()
        ):
            return None
        members = [m.filename for m in archive.infolist() if m.file_size and is_visible(Path(m.filename))]
        members = [name for name in members if not re.match(r"(?i)readme|licen[cs]e", Path(name).name)]
        tables = []
        for name in (
            members if len(members) < 200 and not any(n.lower().endswith(".zip") for n in members) else ()
        ):
            inner = replace(reading, name=f"{printable(name)} in {reading.name}")
            head, stream = opened(io.BytesIO(archive.read(name)), inner.name)
            tables.append(_parse(Path(name), False, head, stream, settings, inner, stack))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise RationaleError(
            f"{reading.name} is a damaged, cut or locked workbook or zip file. Save or copy it again."
        ) from error
    if len(tables) == 1:
        return tables[0]
    if tables and not any(re.search(r"(?i)train|test|dev|valid", name) for name in members):
        table = joined(tables)
        text = next((name for name in ("text", "data") if name in table.columns), None)
        labels = [name for name in ("label", "cats", "entities") if name in table.columns]
        if text and labels:
            groups = grouped(table.rows, lambda row: (as_text(row.get("id")), as_text(row.get(text))))
            return replace(table, name=reading.name, rows=iter(agreed(table, groups, labels, reading)))
    raise RationaleError(
        f"{reading.name} holds {listed([quoted(name) for name in members]) or 'no rows'}. Unzip it, and give one file."
    )


def stream_texts(
    source: str | Path, settings: DataSettings, notify: Notify, preferred_column: Columns = None
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Give each row's text and its other columns, in order. `-` is standard input."""
    with open_table(source, settings, notify, as_names(preferred_column), texts_only=True) as table:
        sample, rows = peek(table.rows, row_size)
        if not sample:
            notify(f"{table.name} has no rows.")
            return
        table.columns = table.columns or ["text"]
        chosen = columns.text_columns(table, sample, settings.text_column, preferred_column, notify)
        if not table.headed:
            notify(
                f"{table.name} has no header, so its texts are from column {', '.join(chosen)}. "
                "If its first row is one, name the column with --text-column."
            )
        elif len(table.columns) > 1 and settings.text_column is None:
            notify(f"{table.name}: texts from {columns.in_words(chosen)}.")
        blank = {} if table.keyed else dict.fromkeys(table.columns)
        keys = {key for column in chosen for key in (column, column.partition(".")[0])}
        faults = 0
        for row in rows:
            text, fault = text_of(row, chosen)
            if not fault and table.keyed and keys.isdisjoint(row.cells):
                fault = f"no key {quoted(chosen[0])}"
            faults += fault is not None
            if fault and faults <= _NAMED_FAULTS:
                notify(f"{table.name}, {table.place(row)}: a row with {fault} counts as an empty text.")
            check_length(text, table.name, table.place(row))
            yield (
                text,
                as_json({name: cell for name, cell in (blank | row.cells).items() if name not in chosen}),
            )
        if faults > _NAMED_FAULTS:
            notify(f"{table.name}: in all, {counted(faults, 'row')} could not be read and counted as empty.")


def texts_from_memory(
    texts_or_frame: Any, text_column: Columns = None, preferred_column: Columns = None
) -> list[str]:
    """Return the texts of a sequence, an array, a series or a data frame. None and NaN become empty."""
    return texts_and_columns(texts_or_frame, text_column, preferred_column)[0]


def texts_and_columns(
    texts_or_frame: Any, text_column: Columns, preferred_column: Columns
) -> tuple[list[str], list[str]]:
    """Return the texts, and the columns that they are from if they are a data frame's."""
    if is_frame(texts_or_frame):
        table = frame_table(texts_or_frame, "the data frame")
        if not (rows := list(table.rows)):
            return [], []
        sample = peek(rows, row_size)[0]
        chosen = columns.text_columns(table, sample, text_column, preferred_column, warnings.warn)
    else:
        cells = [texts_or_frame] if isinstance(texts_or_frame, str) else as_list(texts_or_frame, "texts")
        rows, chosen = [Row(position, {"text": cell}) for position, cell in enumerate(cells)], ["text"]
    texts = []
    for row in rows:
        text, fault = text_of(row, chosen)
        if fault:
            kinds = " and ".join(type(row.get(column)).__name__ for column in chosen)
            raise UsageError(
                f"Each text must be a string, but got {kinds} at position {row.number}. "
                "Pass whole texts, or a data frame."
            )
        check_length(text, "The texts", f"position {row.number}")
        texts.append(text)
    return texts, chosen if is_frame(texts_or_frame) else []
