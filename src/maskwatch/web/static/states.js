// How each mask state is named and shown. `tone` is also its field in the statistics.

export const STATES = {
  face_mask: { name: "Masked", tone: "masked", sign: "tick", mark: "✓", colour: "#0b8563" },
  face: { name: "No mask", tone: "bare", sign: "cross", mark: "✕", colour: "#d8361c" },
  mask_incorrect: { name: "Worn wrongly", tone: "incorrect", sign: "warning", mark: "!", colour: "#b36b00" },
  unknown: { name: "Not known", tone: "unknown", sign: "question", mark: "?", colour: "#66736f" },
};

/** The key of the operator's words for this label's reminder. */
export const reminderFor = (label) => (label === "mask_incorrect" ? "incorrect" : "reminder");

export const percent = (share) => (share == null ? "–" : `${Math.round(100 * share)}%`);
