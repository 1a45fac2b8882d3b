"""The models and the table of *Face Detection with YOLO on Edge*."""
