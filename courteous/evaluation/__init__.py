"""Task sequences, statistics and reports."""
