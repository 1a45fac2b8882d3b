"""What `maskwatch detect` writes: annotated copies, crops, label files and records."""
