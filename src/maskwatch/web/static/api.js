// Talking to the station.

import { sleep } from "./dom.js";

const SILENCE = 4000;

/** Throws an Error that holds the station's own explanation and the status. */
export async function request(path, { timeout = 15000, ...options } = {}) {
  const response = await fetch(path, { ...options, signal: AbortSignal.timeout(timeout) });
  const text = await response.text();
  const body = text && response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : null;
  if (response.ok) return body;
  const reason = typeof body?.detail === "string" ? body.detail : response.statusText;
  throw Object.assign(new Error(reason), { status: response.status });
}

/** The station's description, however long it takes to come up. */
export async function describe() {
  for (;;) {
    try {
      return await request("/api/station");
    } catch (error) {
      if (error.status === 401) location.reload();
      await sleep(1000);
    }
  }
}

/** The event stream. It reconnects after any silence, which EventSource alone does not notice. */
export class Stream {
  #handlers;
  #source;
  #watchdog;
  #audible = false;
  #started;

  /** Handlers: status, reminder, passage, lost, restarted. */
  constructor(handlers) {
    this.#handlers = handlers;
    this.#connect();
  }

  set audible(value) {
    if (value === this.#audible) return;
    this.#audible = value;
    this.#connect();
  }

  #connect() {
    // The old stream stays until the new one is open: the click that allows sound may be on "Test".
    const old = this.#source;
    if (old?.readyState !== EventSource.OPEN) old?.close();
    this.#source = new EventSource(`/api/stream?audible=${this.#audible}`);
    this.#source.onopen = () => old?.close();
    setTimeout(() => old?.close(), SILENCE);
    for (const kind of ["status", "reminder", "passage"]) {
      this.#source.addEventListener(kind, ({ data }) => this.#receive(kind, JSON.parse(data)));
    }
    this.#expectMore();
  }

  #receive(kind, message) {
    this.#expectMore();
    if (kind === "status") {
      if (this.#started && this.#started !== message.started) this.#handlers.restarted();
      this.#started = message.started;
    }
    this.#handlers[kind]?.(message);
  }

  #expectMore() {
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => {
      this.#handlers.lost?.();
      this.#connect();
    }, SILENCE);
  }
}
