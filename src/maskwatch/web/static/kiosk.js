// The screen for the person at the door: /kiosk?camera=1, and &mirror=no for the camera's own view.

import { Stream, describe } from "./api.js";
import { $ } from "./dom.js";
import { drawPeople, drawPicture } from "./drawing.js";
import { follow } from "./live-view.js";
import { Sound } from "./sound.js";
import { reminderFor } from "./states.js";
import { sendWebcam } from "./webcam.js";

const HOLD = 2500; // long enough to read, for someone who walks straight past

const query = new URLSearchParams(location.search);
const number = Number(query.get("camera") ?? 1);
const mirrored = query.get("mirror") !== "no";
const canvas = $("canvas");

let station = await describe();
let held = null;
let wantsWebcam = station.cameras[number - 1]?.is_browser && station.role === "operator";

const sound = new Sound(station, () => {
  stream.audible = sound.audible;
  $("#blocked").hidden = !sound.blocked;
});

const stream = new Stream({
  reminder({ camera, track, label, test }) {
    if (!test && camera !== station.cameras[number - 1]?.name) return;
    held = { track, mood: reminderFor(label), until: performance.now() + HOLD };
    sound.play(station.words[held.mood]);
  },
  // Not a reload, which would need another tap before it could make a sound.
  restarted: async () => sound.configure((station = await describe())),
});

follow(number, {
  pace: () => ({ side: 960, interval: 60 }),
  show(image, people) {
    showMood(moodOf(people.filter((person) => person.addressed)));
    drawPicture(canvas, image, mirrored);
    drawPeople(canvas, people.filter((person) => person.addressed), { mirrored, large: true });
    image.close();
  },
  lose() {
    showMood("out_of_service");
    if (wantsWebcam) sendWebcam(number).catch(console.warn);
    wantsWebcam = false;
  },
});

function moodOf(people) {
  const masked = people.filter((person) => person.label === "face_mask");
  const unmasked = people.find((person) => person.reminded && !masked.includes(person));
  if (unmasked) return reminderFor(unmasked.label);
  const isHeld = performance.now() < held?.until && !masked.some((person) => person.track === held.track);
  if (isHeld) return held.mood;
  return masked.length ? "thanks" : "welcome";
}

function showMood(mood) {
  const heading = $("h1");
  if (document.body.dataset.mood === mood && heading.textContent === station.words[mood]) return;
  document.body.dataset.mood = mood;
  Object.assign(heading, { textContent: station.words[mood], lang: station.words.language });
  fitWords();
}

/** The operator's words may be long, or hold a long word. */
function fitWords() {
  const [main, heading] = [$("main"), $("h1")];
  for (let fit = 1; fit > 0.2; fit *= 0.9) {
    heading.style.setProperty("--fit", fit);
    if (heading.scrollWidth <= heading.clientWidth && heading.offsetHeight < 0.52 * main.clientHeight) break;
  }
}

const stayAwake = () => navigator.wakeLock?.request().catch(console.warn);
stayAwake();
document.addEventListener("visibilitychange", () => document.hidden || stayAwake());
addEventListener("resize", fitWords);
addEventListener("click", () => document.documentElement.requestFullscreen?.().catch(console.warn));
