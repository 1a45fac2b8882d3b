// Sounding reminders, and knowing when the browser will not allow it.

export class Sound {
  #context = new AudioContext();
  #chime;
  #quietUntil = 0;
  muted = false;

  /** `onChange` is called whenever `blocked` or `audible` may have changed. */
  constructor(station, onChange) {
    this.configure(station);
    this.#context.onstatechange = onChange;
    for (const gesture of ["pointerup", "keydown"]) {
      addEventListener(gesture, () => this.#context.resume(), { capture: true });
    }
    setTimeout(onChange, 300); // a context that is allowed to start takes a moment to
    window.speechSynthesis?.getVoices(); // begins to load them
  }

  configure(station) {
    this.station = station;
    this.#chime = null;
  }

  get wanted() {
    return this.station.sound !== "off" && !this.muted;
  }

  get audible() {
    return this.wanted && this.#context.state === "running";
  }

  get blocked() {
    return this.wanted && !this.audible;
  }

  /** A group that walks in together hears it once. */
  async play(words) {
    if (!this.audible || performance.now() < this.#quietUntil) return;
    this.#quietUntil = performance.now() + 1000;
    const voice = this.station.sound === "speech" && this.#voice();
    if (voice) {
      const speech = Object.assign(new SpeechSynthesisUtterance(words), { voice, lang: voice.lang });
      if (!speechSynthesis.speaking) speechSynthesis.speak(speech);
      return;
    }
    this.#chime ??= await this.#context.decodeAudioData(await (await fetch("/api/sound")).arrayBuffer());
    this.#quietUntil = performance.now() + 1000 * this.#chime.duration;
    const source = new AudioBufferSourceNode(this.#context, { buffer: this.#chime });
    source.connect(this.#context.destination);
    source.start();
  }

  /** An installed voice for the language; the others need the internet. */
  #voice() {
    const language = this.station.words.language.toLowerCase();
    const tag = (voice) => voice.lang.toLowerCase().replace("_", "-");
    const voices = window.speechSynthesis?.getVoices().filter((voice) => voice.localService) ?? [];
    return (
      voices.find((voice) => tag(voice) === language) ??
      voices.find((voice) => tag(voice).split("-")[0] === language.split("-")[0])
    );
  }
}
