// How the cameras, outlets and database are doing.

import { $, html, icon, row, update } from "./dom.js";

const GOOD = { tone: "masked", sign: "tick" };
const BAD = { tone: "bare", sign: "warning" };
const IDLE = { tone: "unknown", sign: "off" };
const IDLE_BECAUSE = { connecting: "Connecting", waiting: "Waiting for a browser's camera", ended: "Ended" };

export function showHealth({ problems, cameras, outlets, database, uptime_seconds }) {
  const count = problems.length;
  showOverall(count ? `${count} problem${count > 1 ? "s" : ""}` : "All working", problems);
  $("#uptime").textContent = `Running for ${duration(uptime_seconds)}`;
  const saving = { ...(database.problem ? BAD : GOOD), title: "Database", detail: database.problem ?? "Saving events" };
  const others = outlets.filter((outlet) => outlet.name !== "output").map(outletRow);
  update($("#parts"), [...cameras.map(cameraRow), { ...saving, aside: backlog(database) }, ...others].map(row));
}

export function showLost() {
  showOverall("Offline", ["The station is not answering. Trying again."]);
  $("#uptime").textContent = "";
  update($("#parts"), []);
}

function showOverall(summary, problems) {
  const { tone, sign } = problems.length ? BAD : GOOD;
  const notice = (text) => html("li", { class: "notice", "data-tone": tone }, icon(sign), text);
  $("#overall").dataset.tone = tone;
  update($("#overall"), [icon(sign), html("span", {}, summary)]);
  update($("#problems"), problems.map(notice));
}

function cameraRow({ name, status, problem, width, height, frames_per_second, lag_seconds, dropouts }) {
  const aside = dropouts ? `${dropouts} dropout${dropouts > 1 ? "s" : ""}` : "";
  if (problem || status !== "live") return { ...(problem ? BAD : IDLE), title: name, detail: problem ?? IDLE_BECAUSE[status], aside };
  const speed = `${frames_per_second.toFixed(0)} frames/s · ${Math.round(1000 * lag_seconds)} ms behind`;
  return { ...GOOD, title: name, detail: `${width ?? "?"}×${height ?? "?"} · ${speed}`, aside };
}

const outletRow = (outlet) => ({
  ...(outlet.problem ? BAD : GOOD),
  title: { sound: "Sound on the host", mqtt: "MQTT" }[outlet.name] ?? outlet.name,
  detail: outlet.problem ?? `${outlet.delivered} delivered`,
  aside: backlog(outlet),
});

const backlog = ({ waiting, dropped }) =>
  [waiting && `${waiting} waiting`, dropped && `${dropped} dropped`].filter(Boolean).join(", ");

function duration(seconds) {
  const [size, unit] = [[86400, "day"], [3600, "hour"], [60, "minute"]].find(([s]) => seconds >= s) ?? [1, "second"];
  return Math.floor(seconds / size).toLocaleString("en", { style: "unit", unit, unitDisplay: "long" });
}
