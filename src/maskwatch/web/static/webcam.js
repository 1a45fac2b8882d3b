// Sending this device's own camera to the station.

import { request } from "./api.js";
import { html, sleep } from "./dom.js";

const INTERVAL = 80;
const SIDE = 960;

/** Resolves, once the camera is on, to a function that turns it off. */
export async function sendWebcam(camera) {
  if (!navigator.mediaDevices) throw new Error("browsers allow it only on localhost or over HTTPS");
  const stream = await navigator.mediaDevices.getUserMedia({ video: { width: 1280, facingMode: "user" } });
  const video = Object.assign(html("video"), { srcObject: stream, muted: true, playsInline: true });
  await video.play();
  send(camera, video, stream);
  return () => stream.getTracks().forEach((track) => track.stop());
}

async function send(camera, video, stream) {
  const canvas = html("canvas");
  while (stream.active) {
    const pause = sleep(INTERVAL);
    const shrink = Math.min(1, SIDE / Math.max(video.videoWidth, video.videoHeight));
    [canvas.width, canvas.height] = [video.videoWidth * shrink, video.videoHeight * shrink];
    canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
    const body = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.85));
    await request(`/api/cameras/${camera}/frames`, { method: "POST", body }).catch(() => sleep(1000));
    await pause;
  }
}
