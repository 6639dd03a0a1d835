"""The paper's tables, users' own experiments, and a blind comparison by people."""
