"""Seeded random models, small enough to read, with the results that two other runtimes give."""
