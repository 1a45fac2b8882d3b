// Today's counts and the latest events.

import { request } from "./api.js";
import { $, html, icon, row, update } from "./dom.js";
import { STATES, percent } from "./states.js";

export async function showCounts() {
  const [counts = {}] = await request("/api/statistics?since=today");
  const count = (field) => (counts[field] ?? 0).toLocaleString();
  $("#compliance").textContent = percent(counts.compliance);
  $("#compliance-of").textContent = counts.compliance == null ? "nobody judged yet" : "wore a mask";
  for (const field of ["people", "reminders", "corrected"]) $(`#${field}`).textContent = count(field);

  const states = Object.values(STATES);
  const share = ({ tone }) => {
    const bar = html("span", { "data-tone": tone });
    bar.style.flexGrow = counts[tone];
    return bar;
  };
  const entry = ({ tone, sign, name }) => html("li", { "data-tone": tone }, icon(sign), name, html("b", {}, count(tone)));
  update($("#shares"), states.filter(({ tone }) => counts[tone]).map(share));
  update($("#legend"), states.map(entry));
}

export async function showEvents(today) {
  const events = await request("/api/events?limit=30");
  const rows = events.map((event) => eventRow(event, today));
  update($("#events"), rows.length ? rows : [html("li", { class: "quiet" }, "Nobody has passed yet.")]);
}

function eventRow({ event, label, reminded, camera, track, at, number, has_picture }, today) {
  const state = STATES[label];
  const isReminder = event === "reminder";
  const outcome = reminded && label === "face_mask" ? "Put a mask on" : `Passed: ${state.name.toLowerCase()}`;
  const title = isReminder ? `Reminded: ${state.name.toLowerCase()}` : outcome;
  return row({
    tone: state.tone,
    sign: isReminder ? "bell" : state.sign,
    title: has_picture ? html("a", { href: `/api/events/${number}/picture.jpg`, target: "_blank" }, title) : title,
    detail: `${camera} · #${track}`,
    aside: at.startsWith(today) ? at.slice(11, 19) : `${at.slice(0, 10)} ${at.slice(11, 16)}`,
  });
}
