"""From predictions to numbers: metrics, records, intervals and rankings.
A new metric goes in `metrics.py`."""
