"""The tables and figures of the two papers. Run each as `python -m experiments.PAPER.NAME`."""
