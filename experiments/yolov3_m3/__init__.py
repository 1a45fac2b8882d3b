"""The tables and figures of the YOLOv3-M3 paper (Zhang, Zhang and Li). See docs/yolov3-m3.md."""
