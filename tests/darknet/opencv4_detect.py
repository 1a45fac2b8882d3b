"""Run by OpenCV 4's interpreter: CFG WEIGHTS IMAGE WIDTH HEIGHT. Prints its detections as JSON."""

import json
import sys

import cv2

if __name__ == "__main__":
    cfg, weights, photo, width, height = sys.argv[1:]
    cv2.setNumThreads(1)
    image = cv2.imread(photo)
    net = cv2.dnn.readNetFromDarknet(cfg, weights)
    net.setInput(cv2.dnn.blobFromImage(image, 1 / 255, (int(width), int(height)), swapRB=True))
    rows = [row for level in net.forward(net.getUnconnectedOutLayersNames()) for row in level]
    size = image.shape[1::-1]
    found = [
        {
            "xyxy": [*(row[:2] - row[2:4] / 2) * size, *(row[:2] + row[2:4] / 2) * size],
            "objectness": float(row[4]),
            "score": float(row[5:].max()),
            "class_id": int(row[5:].argmax()),
        }
        for row in rows
    ]
    print(json.dumps(found))
