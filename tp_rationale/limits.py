"""The largest inputs that are read. Each is above what real data needs, and past it the input is refused."""

MAX_TEXT_CHARACTERS = 2_000_000
"""One text: about 300,000 English words."""

MAX_ROW_CHARACTERS = 16_000_000
"""One row or line with all its columns: room for the longest text written in JSON escapes."""

MAX_COLUMNS = 16_384
"""As many as a spreadsheet has."""

MAX_JSON_DEPTH = 100
"""Arrays and objects inside one another, within one row."""

MAX_CLASSES = 2_000

MAX_UNPACKED_BYTES = 2_000_000_000
"""A gzip or Excel file that is read into memory. Streaming a gzip file has only the limit on the ratio."""

MAX_UNPACKED_RATIO = 200
"""Unpacked size over packed size. Real text stays under 20."""

RATIO_FREE_BYTES = 32_000_000
"""A file that unpacks to less than this may have any ratio."""
