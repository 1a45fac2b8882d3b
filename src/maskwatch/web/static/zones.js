// Drawing a camera's zones on its picture.

import { request } from "./api.js";
import { $, segments } from "./dom.js";
import { ZONE_COLOURS, drawPicture, drawPolygon, unitOf } from "./drawing.js";

const REACH = 16;
const HELP =
  "Click each corner, then the first again to close the shape. Drag a corner to move it. " +
  "A face counts when its centre is inside. With no area to watch, the whole picture is watched.";

const dialog = $("#editor");
const canvas = $("canvas", dialog);
const message = $("p", dialog);
let kind = "zones";
segments($(".segments", dialog), (choice) => (kind = choice.kind));

export function editZones(tile) {
  const { camera } = tile;
  let shapes = ["zones", "ignore"].flatMap((kind) =>
    structuredClone(camera[kind]).map((corners) => ({ kind, corners })),
  );
  let draft = null;
  let dragged = null;

  canvas.onpointerdown = (event) => {
    const point = pointOf(event);
    if (draft?.corners.length >= 3 && isNear(point, draft.corners[0])) {
      draft = null;
      return;
    }
    dragged = (draft ? [draft] : shapes).flatMap((shape) => shape.corners).find((c) => isNear(point, c));
    if (!dragged) {
      if (!draft) shapes.push((draft = { kind, corners: [] }));
      draft.corners.push((dragged = point));
    }
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => dragged?.splice(0, 2, ...pointOf(event));
  canvas.onpointerup = canvas.onpointercancel = () => (dragged = null);

  $(".undo", dialog).onclick = () => {
    draft?.corners.pop();
    if (!draft?.corners.length) [shapes, draft] = [shapes.slice(0, -1), null];
  };
  $(".clear", dialog).onclick = () => ([shapes, draft] = [[], null]);
  $(".cancel", dialog).onclick = () => dialog.close();
  $(".save", dialog).onclick = async () => {
    try {
      Object.assign(camera, await save(camera.number, shapes));
      dialog.close();
    } catch (error) {
      message.textContent = `Not saved: ${error.message}`;
    }
  };

  $("h2", dialog).textContent = `Zones of ${camera.name}`;
  message.textContent = HELP;
  dialog.showModal();
  (function paint() {
    if (tile.image) drawPicture(canvas, tile.image);
    else canvas.getContext("2d").reset();
    canvas.style.setProperty("--aspect", canvas.width / canvas.height);
    for (const shape of shapes) drawShape(shape, shape !== draft);
    if (dialog.open) requestAnimationFrame(paint);
  })();
}

async function save(number, shapes) {
  if (shapes.some((shape) => shape.corners.length < 3)) throw new Error("a shape needs three corners");
  const of = (kind) => shapes.filter((shape) => shape.kind === kind).map((shape) => shape.corners);
  const zones = { zones: of("zones"), ignore: of("ignore") };
  const headers = { "Content-Type": "application/json" };
  await request(`/api/cameras/${number}/zones`, { method: "PUT", headers, body: JSON.stringify(zones) });
  return zones;
}

function drawShape({ corners, kind }, closed) {
  drawPolygon(canvas, corners, kind, closed);
  const context = canvas.getContext("2d");
  context.fillStyle = ZONE_COLOURS[kind];
  for (const [x, y] of corners) {
    context.beginPath();
    context.arc(x * canvas.width, y * canvas.height, 6 * unitOf(canvas), 0, 2 * Math.PI);
    context.fill();
  }
}

function pointOf(event) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  const fractions = [(event.clientX - left) / width, (event.clientY - top) / height];
  return fractions.map((value) => Number(Math.min(1, Math.max(0, value)).toFixed(4)));
}

const isNear = (a, b) =>
  Math.hypot((a[0] - b[0]) * canvas.clientWidth, (a[1] - b[1]) * canvas.clientHeight) < REACH;
