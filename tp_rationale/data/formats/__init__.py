"""One reader a kind of source. Each gives a `Table`; `reader.open_table` chooses among them."""
