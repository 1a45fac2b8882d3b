// The operator's page.

import { Stream, describe, request } from "./api.js";
import { showChart } from "./chart.js";
import { $, icon } from "./dom.js";
import { showHealth, showLost } from "./health.js";
import { acceptPhotos } from "./photo.js";
import { Sound } from "./sound.js";
import { reminderFor } from "./states.js";
import { Tile } from "./tiles.js";
import { showCounts, showEvents } from "./today.js";

const station = await describe();
const tiles = new Map(station.cameras.map((camera) => [camera.name, new Tile(camera, station)]));
const sound = new Sound(station, showSound);
let shownDay;
let bannerTimer;

const stream = new Stream({
  status(status) {
    showHealth(status);
    for (const camera of status.cameras) tiles.get(camera.name)?.showStatus(camera.status);
    if (shownDay !== status.today && !document.hidden) showRecords(status.today);
  },
  reminder(event) {
    remind(event);
    shownDay = null;
  },
  passage: () => (shownDay = null), // the next status fetches them, so a crowd costs one request
  lost() {
    showLost();
    shownDay = null;
  },
  restarted: () => location.reload(),
});

function showRecords(today) {
  shownDay = today;
  Promise.all([showCounts(), showEvents(today), showChart(today)]).catch(() => (shownDay = null));
}

function remind({ camera, label, test }) {
  const words = station.words[reminderFor(label)];
  const banner = $("#banner");
  Object.assign($("strong", banner), { textContent: words, lang: station.words.language });
  $("span", banner).textContent = test ? "test" : camera;
  banner.hidden = false;
  clearTimeout(bannerTimer);
  bannerTimer = setTimeout(() => (banner.hidden = true), 3000);
  tiles.get(camera)?.highlight();
  sound.play(words);
}

function showSound() {
  stream.audible = sound.audible;
  $("#blocked").hidden = !sound.blocked;
  $("#mute").hidden = station.sound === "off";
  $("#mute").ariaPressed = sound.muted;
  $("#mute").replaceChildren(icon(sound.muted ? "silent" : "sound"), sound.muted ? "Muted" : "Sound on");
}

sound.muted = localStorage.muted === "true";
$("#mute").onclick = () => {
  localStorage.muted = sound.muted = !sound.muted;
  showSound();
};
$("#test").onclick = () => request("/api/cameras/1/test-reminder", { method: "POST" });

document.title = `${station.name} · maskwatch`;
$("#name").textContent = station.name;
$("#about").textContent = `maskwatch ${station.version} · ${station.model}`;
$("#cameras").append(...[...tiles.values()].map((tile) => tile.element));
acceptPhotos();
