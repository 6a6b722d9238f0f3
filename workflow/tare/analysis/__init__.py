"""From records to tables of intervals and verdicts."""
