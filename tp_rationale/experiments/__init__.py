"""The paper's tables, users' comparisons and the human study."""
