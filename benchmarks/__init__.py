"""Measurements of the shipped code. docs/benchmarks.md says how to run each."""
