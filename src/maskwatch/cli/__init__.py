"""The command line: parse, call, print. Commands import their heavy parts when they run."""
