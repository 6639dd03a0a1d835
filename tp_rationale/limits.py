"""The largest inputs that are read. Each is above what real data needs, and past it the input is refused."""

MAX_TEXT_CHARACTERS = 2_000_000
"""One text: about 300,000 English words."""

MAX_ROW_CHARACTERS = 16_000_000
"""One row or line with all its columns: room for the longest text written in JSON escapes."""

MAX_ROWS = 5_000_000
"""Rows that are held in memory to train or score on. Texts to explain are streamed, and have no limit."""

MAX_COLUMNS = 16_384
"""As many as a spreadsheet has."""

MAX_SPARSE_CELLS = 10_000_000
"""From a sheet's first cell to its last, where the file stores few of them. Each takes memory, filled or not."""

MAX_JSON_DEPTH = 100
"""Arrays and objects inside one another, within one row."""

MAX_CLASSES = 2_000

MAX_UNPACKED_BYTES = 2_000_000_000
"""A gzip, Excel or Parquet file that is read into memory."""

MAX_UNPACKED_RATIO = 200
"""Unpacked size over packed size. Real text stays under 20."""

MAX_STREAMED_RATIO = 600
"""The same for a gzip file of texts to explain, which takes no memory and so may be of any size."""

RATIO_FREE_BYTES = 8_000_000
"""A file that unpacks to less than this may have any ratio."""
MAX_DOCUMENT_WORDS = 1_000_000
"""What `--passages` reads of one text, as far as its first 4 MB hold them."""
