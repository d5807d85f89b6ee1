"""`report.html`: Python picks what to show, and the scripts in `assets` draw it."""
