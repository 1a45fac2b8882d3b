// Boxes and zones on a canvas. Coordinates are fractions of the picture.

import { STATES } from "./states.js";

export const ZONE_COLOURS = { zones: "#38d6ff", ignore: "#ffffff" };

/** Canvas pixels to a screen pixel, so that lines look alike at any size. */
export const unitOf = (canvas) =>
  Math.max(canvas.width / (canvas.clientWidth || canvas.width), canvas.height / (canvas.clientHeight || canvas.height));

export function drawPicture(canvas, image, mirrored = false) {
  [canvas.width, canvas.height] = [image.width, image.height];
  const context = canvas.getContext("2d");
  if (mirrored) context.setTransform(-1, 0, 0, 1, canvas.width, 0);
  context.drawImage(image, 0, 0);
  context.resetTransform();
}

export function drawPeople(canvas, people, { mirrored = false, large = false } = {}) {
  const context = canvas.getContext("2d");
  const unit = unitOf(canvas) * (large ? 2.6 : 1);
  context.font = `600 ${12 * unit}px system-ui, sans-serif`;
  context.textBaseline = "middle";
  context.lineWidth = 2.2 * unit;
  for (const { box, label, addressed = true } of people) {
    const { colour, mark, name } = STATES[label];
    const [width, height] = [(box[2] - box[0]) * canvas.width, (box[3] - box[1]) * canvas.height];
    const [x, y] = [(mirrored ? 1 - box[2] : box[0]) * canvas.width, box[1] * canvas.height];
    context.strokeStyle = context.fillStyle = colour;
    context.setLineDash(addressed ? [] : [4 * unit, 4 * unit]);
    context.beginPath();
    context.roundRect(x, y, width, height, 5 * unit);
    context.stroke();
    if (label === "unknown") continue;
    // The kiosk speaks the operator's language, so its captions have no words.
    const caption = large || width < 52 * unit ? mark : `${mark} ${name}`;
    const top = Math.max(y - 21 * unit, 0);
    context.beginPath();
    context.roundRect(x - unit, top, context.measureText(caption).width + 10 * unit, 18 * unit, 4 * unit);
    context.fill();
    context.fillStyle = "#fff";
    context.fillText(caption, x + 4 * unit, top + 9.5 * unit);
  }
}

export function drawPolygon(canvas, corners, kind, closed = true) {
  const context = canvas.getContext("2d");
  const unit = unitOf(canvas);
  context.beginPath();
  for (const [x, y] of corners) context.lineTo(x * canvas.width, y * canvas.height);
  if (closed) context.closePath();
  context.fillStyle = kind === "ignore" ? "#0008" : "#38d6ff1c";
  context.fill("evenodd");
  context.setLineDash(kind === "ignore" ? [6 * unit, 5 * unit] : []);
  context.strokeStyle = ZONE_COLOURS[kind];
  context.lineWidth = 1.5 * unit;
  context.stroke();
}
