"""Darknet's cfg and weights files, and shrinking the networks that they hold. No PyTorch."""
