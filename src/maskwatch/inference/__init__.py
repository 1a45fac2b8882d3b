"""Model files, runtimes and the detector. Knows nothing of model families."""
