// Detecting in a photo that is dropped anywhere on the page, or chosen.

import { request } from "./api.js";
import { $ } from "./dom.js";
import { drawPeople, drawPicture } from "./drawing.js";
import { STATES } from "./states.js";

export function acceptPhotos() {
  $("#photo-file").onchange = ({ target }) => examine(target.files[0]);
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    examine(event.dataTransfer.files[0]);
  });
}

async function examine(file) {
  if (!file) return;
  const [canvas, result] = [$("#photo"), $("#photo-result")];
  canvas.hidden = true;
  result.textContent = "Looking…";
  try {
    const { width, height, faces } = await request("/api/detect", { method: "POST", body: file, timeout: 60000 });
    result.textContent = summary(faces);
    // The station reads formats that this browser may not; the summary then stands alone.
    const image = await createImageBitmap(file, { resizeWidth: 800, resizeQuality: "high" }).catch(() => null);
    if (image) {
      canvas.hidden = false;
      drawPicture(canvas, image);
      const fractions = (xyxy) => xyxy.map((value, index) => value / (index % 2 ? height : width));
      drawPeople(canvas, faces.map(({ xyxy, label }) => ({ box: fractions(xyxy), label })));
    }
  } catch (error) {
    result.textContent = `${file.name}: ${error.message}`;
  }
  result.scrollIntoView({ block: "nearest" });
}

function summary(faces) {
  const counts = Object.entries(STATES).map(([label, { name }]) => [name, faces.filter((f) => f.label === label).length]);
  return counts.filter(([, count]) => count).map(([name, count]) => `${name}: ${count}`).join(" · ") || "No faces found.";
}
