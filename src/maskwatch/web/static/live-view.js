// Following one camera: each picture is asked for when the last has been drawn.

import { request } from "./api.js";
import { sleep } from "./dom.js";

const PATIENCE = 2500;

/**
 * `show(image, people)` gets each new picture, and `lose()` is called while there is none that is
 * current. `pace()` gives the long side and the milliseconds between pictures, or nothing to pause.
 */
export async function follow(camera, { pace, show, lose }) {
  let sequence = 0;
  for (;;) {
    const began = performance.now();
    const wanted = !document.hidden && pace();
    let interval = wanted?.interval ?? 250;
    if (wanted) {
      try {
        const path = `/api/cameras/${camera}/view?side=${Math.ceil(wanted.side) || 1}&after=${sequence}`;
        const view = await request(path, { timeout: PATIENCE });
        if (view) {
          const image = await decode(view.jpeg);
          show(image, view.people);
          sequence = view.sequence;
        }
      } catch {
        lose();
        [sequence, interval] = [0, 500];
      }
    }
    await sleep(Math.max(interval - (performance.now() - began), 10));
  }
}

async function decode(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return createImageBitmap(new Blob([bytes], { type: "image/jpeg" }));
}
