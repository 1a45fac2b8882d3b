"""Decoding, scaling, drawing and encoding of images and video."""
