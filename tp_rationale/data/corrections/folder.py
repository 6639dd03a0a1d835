"""A folder that holds whatever came back from a review."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from tp_rationale.data.formats.folders import files_in
from tp_rationale.data.streams import as_path
from tp_rationale.errors import RationaleError
from tp_rationale.messages import printable


def opened(sources: Iterable[Any]) -> Iterator[Any]:
    """Yield the sources, with a folder's files in its place. Excel keeps a `~$` file beside an open workbook."""
    for source in sources:
        if not isinstance(source, str | os.PathLike) or not (folder := as_path(os.fspath(source))).is_dir():
            yield source
        elif files := [path for path in files_in(folder) if not path.name.startswith("~$")]:
            yield from files
        else:
            raise RationaleError(
                f"The folder {printable(folder)} is empty. Put the files that were saved from `review` into it."
            )
