// Compliance as a line, over bars of the people that it is a share of.

import { request } from "./api.js";
import { $, segments, svg } from "./dom.js";
import { STATES, percent } from "./states.js";

const LEFT = 38;
const LINE = { top: 8, bottom: 108 };
const BARS = { top: 132, bottom: 208 };
const HELP = "The line is the share masked. The bars are people; point at one for its figures.";

const chart = $("#chart");
let days = 1;
let today;
let slots = [];

segments($("#ranges"), (choice) => {
  days = Number(choice.days);
  if (today) showChart(today);
});
new ResizeObserver(draw).observe(chart);
chart.onpointerleave = () => ($("#reading").textContent = HELP);
$("#reading").textContent = HELP;

/** `day` is the station's own date, which need not be this browser's. */
export async function showChart(day) {
  today = day;
  const periods = days === 1 ? hoursOf(day) : daysUpTo(day, days);
  const query = `/api/statistics?by=${days === 1 ? "hour" : "day"}&since=${periods[0].period.slice(0, 10)}`;
  const rows = new Map((await request(query)).map((row) => [row.period, row]));
  slots = periods.map((slot) => ({ ...slot, people: 0, ...rows.get(slot.period) }));
  $("#csv").href = `${query}&by=camera&format=csv`;
  draw();
}

const hoursOf = (day) =>
  Array.from({ length: 24 }, (_, hour) => {
    const label = `${String(hour).padStart(2, "0")}:00`;
    return { period: `${day} ${label}`, label };
  });

const daysUpTo = (day, count) =>
  Array.from({ length: count }, (_, index) => {
    const date = new Date(Date.parse(day) - (count - 1 - index) * 86400000);
    const label = date.toLocaleDateString([], { month: "short", day: "numeric", timeZone: "UTC" });
    return { period: date.toISOString().slice(0, 10), label };
  });

function draw() {
  if (!slots.length) return;
  const right = chart.clientWidth;
  const step = (right - LEFT) / slots.length;
  const most = roundUp(Math.max(...slots.map((slot) => slot.people)));
  const x = (index) => LEFT + (index + 0.5) * step;
  const y = ({ top, bottom }, share) => bottom - share * (bottom - top);
  const rule = (at, text) => [
    svg("line", { x1: LEFT, x2: right, y1: at, y2: at }),
    svg("text", { x: LEFT - 6, y: at + 4, "text-anchor": "end" }, text),
  ];
  const marks = [0, 0.5, 1].flatMap((share) => rule(y(LINE, share), percent(share)));
  marks.push(...rule(BARS.top, most), ...rule(BARS.bottom, 0));

  const labelEvery = [1, 2, 3, 4, 6, 8].find((count) => count * step >= 52) ?? 12;
  const width = Math.min(0.66 * step, 44);
  let path = "";
  slots.forEach((slot, index) => {
    let below = 0;
    for (const { tone } of Object.values(STATES).filter(({ tone }) => slot[tone])) {
      const [bottom, top] = [y(BARS, below / most), y(BARS, (below += slot[tone]) / most)];
      marks.push(svg("rect", { "data-tone": tone, x: x(index) - width / 2, y: top, width, height: bottom - top }));
    }
    if (slot.compliance != null) {
      const [cx, cy] = [x(index), y(LINE, slot.compliance)];
      path += `${slots[index - 1]?.compliance == null ? "M" : "L"}${cx} ${cy}`;
      marks.push(svg("circle", { cx, cy, r: 3 }));
    }
    if (index % labelEvery === 0) {
      marks.push(svg("text", { x: x(index), y: BARS.bottom + 17, "text-anchor": "middle" }, slot.label));
    }
    const area = svg("rect", { class: "slot", x: x(index) - step / 2, y: 0, width: step, height: BARS.bottom });
    area.onpointerenter = () => ($("#reading").textContent = reading(slot));
    marks.push(area);
  });
  marks.splice(10, 0, svg("path", { d: path })); // over the rules, under the points
  chart.replaceChildren(...marks);
}

function roundUp(count) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(count, 10))) / 2;
  return Math.max(Math.ceil(count / unit), 1) * unit;
}

const reading = ({ label, people, compliance, reminders = 0 }) =>
  `${label}: ${people} counted, ${percent(compliance)} masked, ${reminders} reminded`;
