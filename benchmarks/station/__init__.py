"""The station's bars. docs/station-benchmarks.md gives each command and its figures."""
