"""What a run shows its user: the closing summary, the report, and the files of its folder."""
