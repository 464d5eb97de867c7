"""From variants and seeds to runs, and from runs to a report. See `docs/studies.md`."""
