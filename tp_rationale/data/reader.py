"""The one reader of users' files: it tells the format from the content, and then from the name."""

import io
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from tp_rationale.data import names
from tp_rationale.data.cells import as_text
from tp_rationale.data.exports import argilla, doccano, explained, label_studio, prodigy
from tp_rationale.data.exports.common import agreed, grouped
from tp_rationale.data.exports.hugging_face import with_class_names
from tp_rationale.data.formats import arrow
from tp_rationale.data.formats.class_folders import is_visible, read_folder, shards_in
from tp_rationale.data.formats.decoding import Decoded
from tp_rationale.data.formats.delimited import read_delimited
from tp_rationale.data.formats.json_rows import is_json, read_json
from tp_rationale.data.formats.memory import frame_table
from tp_rationale.data.formats.rasa import is_rasa, read_rasa
from tp_rationale.data.formats.spreadsheet import read_workbook
from tp_rationale.data.streams import (
    STANDARD_INPUT,
    as_path,
    check_unpacked_size,
    kind_of,
    name_of,
    open_bytes,
    opened,
    survey,
)
from tp_rationale.data.table import Reading, Table, joined
from tp_rationale.errors import RationaleError
from tp_rationale.messages import Notify, listed, printable, quoted
from tp_rationale.settings.data_settings import DataSettings

_TOOLS = (explained, argilla, label_studio, prodigy, doccano)
_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ARROW = (arrow.PARQUET, arrow.ARROW_FILE, arrow.ARROW_STREAM)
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
    wanted = map(names.plain, (*settings.named_columns(), *preferred))
    reading = Reading(
        name_of(source), notify, frozenset(n for n in wanted if n and not n.isdigit()), texts_only, votes
    )
    source = STANDARD_INPUT if str(source) == STANDARD_INPUT else as_path(source)
    try:
        with ExitStack() as stack:
            yield _of_its_tool(_read(source, settings, reading, stack), reading)
    except MemoryError:
        raise RationaleError(f"{reading.name} does not fit in memory. Use a part of its rows.") from None


def open_frame(frame: Any, reading: Reading) -> Table:
    """Read a data frame, or a data set of Hugging Face."""
    features = (
        frame.features.to_dict() if hasattr(frame, "column_names") and hasattr(frame, "features") else {}
    )
    return _of_its_tool(with_class_names(frame_table(frame, reading.name), features), reading)


def _of_its_tool(table: Table, reading: Reading) -> Table:
    return next((found for tool in _TOOLS if (found := tool.read(table, reading))), table)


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
            return arrow.read_arrow(file, head, reading)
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
