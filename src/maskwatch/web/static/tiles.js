// A camera's card on the dashboard.

import { $ } from "./dom.js";
import { drawPeople, drawPicture, drawPolygon } from "./drawing.js";
import { follow } from "./live-view.js";
import { sendWebcam } from "./webcam.js";
import { editZones } from "./zones.js";

const COVERS = {
  connecting: "Connecting",
  live: "Connecting",
  down: "No picture",
  ended: "The recording has ended",
  waiting: "No camera is attached",
};

export class Tile {
  element = $("#camera").content.firstElementChild.cloneNode(true);
  image = null;
  #isOnScreen = true;
  #refusal;
  #highlight;

  constructor(camera, station) {
    this.camera = camera;
    const find = (selector) => $(selector, this.element);
    find("h3").textContent = camera.name;
    const query = new URLSearchParams({ camera: camera.number });
    if (station.kiosk_token) query.set("token", station.kiosk_token);
    find(".kiosk").href = `/kiosk?${query}`;
    find(".zones").onclick = () => editZones(this);
    find(".start").hidden = !camera.is_browser;
    find(".start").onclick = () => this.#startWebcam(find(".stop"));
    new IntersectionObserver((entries) => (this.#isOnScreen = entries.at(-1).isIntersecting)).observe(this.element);

    // All the views together ask for about 30 pictures a second, to leave the cores to detection.
    const interval = Math.max(66, 33 * station.cameras.length);
    const side = () => Math.min(this.element.clientWidth * devicePixelRatio, 1280);
    follow(camera.number, {
      pace: () => (this.#isOnScreen ? { side: side(), interval } : undefined),
      show: (image, people) => this.#show(image, people),
      lose: () => this.#show(null),
    });
  }

  showStatus(status) {
    $(".cover p", this.element).textContent = this.#refusal ?? COVERS[status];
  }

  highlight() {
    this.element.classList.add("is-reminding");
    clearTimeout(this.#highlight);
    this.#highlight = setTimeout(() => this.element.classList.remove("is-reminding"), 3000);
  }

  #show(image, people) {
    const canvas = $("canvas", this.element);
    this.image?.close();
    this.image = image;
    canvas.hidden = $(".zones", this.element).disabled = !image;
    $(".cover", this.element).hidden = !!image;
    if (!image) return;
    drawPicture(canvas, image);
    for (const kind of ["zones", "ignore"]) {
      for (const corners of this.camera[kind]) drawPolygon(canvas, corners, kind);
    }
    drawPeople(canvas, people);
  }

  async #startWebcam(stopButton) {
    try {
      const stop = await sendWebcam(this.camera.number);
      this.#refusal = undefined;
      stopButton.hidden = false;
      stopButton.onclick = () => {
        stop();
        stopButton.hidden = true;
      };
    } catch (error) {
      this.#refusal = `The camera cannot be used: ${error.message}`;
    }
  }
}
