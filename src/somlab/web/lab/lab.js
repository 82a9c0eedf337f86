// The page as a whole. The address says what to show; every change goes through it.
import { USUAL, readAddress, writeAddress } from "somlab/lab/address.js";
import { all, byId, element, notify, write } from "somlab/lab/dom.js";
import { showPlace } from "somlab/lab/navigation.js";
import { LAST } from "somlab/lab/player.js";
import { Quiz } from "somlab/lab/quiz.js";
import { Reel } from "somlab/lab/reel.js";
import { showSettings, withSetting } from "somlab/lab/settings.js";
import { Refusal, SOURCES } from "somlab/lab/sources.js";
import { Stage } from "somlab/lab/stage.js";
import { Tools } from "somlab/lab/tools.js";
import { showSwitches } from "somlab/lab/transport.js";

/** @typedef {import("somlab/lab/address.js").Address} Address */

export class Lab {
  catalogue = JSON.parse(byId("catalogue").textContent ?? "");
  /** @type {Record<string, import("somlab/lab/settings.js").Control[]>} */ controls = this.catalogue.controls;
  ask = SOURCES[document.body.dataset.mode ?? ""];
  live = document.body.dataset.mode !== "recorded";
  address = readAddress("");
  /** While Python works on a new address. */
  busy = false;
  opening = Promise.resolve();
  #ticket = 0;
  #recording = 0;

  constructor() {
    this.stage = new Stage(this);
    this.tools = new Tools(this);
    this.quiz = new Quiz(this);
    byId("live").disabled = byId("tools").disabled = !this.live;
    byId("reset").addEventListener("click", () => this.change({}, { t: 0 }));
  }

  /** @returns {RunRequest} */
  get request() {
    const { lesson, variant, changes } = this.address;
    return { lesson, variant, changes };
  }

  /** @param {unknown} error */
  failed = (error) => {
    if (!(error instanceof Refusal)) throw error;
    notify(error.message);
  };

  /** Follows the address bar. What Python refuses there gives way to the plain lesson, or to the introduction. */
  async follow() {
    const wanted = readAddress(location.hash);
    notify("");
    for (const address of [wanted, { ...wanted, changes: {}, variant: 0 }, readAddress("")]) {
      if ((await this.#show(address)) !== "refused") return;
    }
  }

  /** Goes somewhere new, in a way that the browser's Back button undoes. @param {Partial<Address>} part */
  async go(part, playing = false) {
    this.record();
    const outcome = await this.#show({ ...this.address, ...part }, true);
    if (outcome === "shown") notify("");
    if (outcome === "shown" && playing) this.stage.player?.play();
    if (outcome === "refused" && this.stage.player && !this.address.page) {
      this.stage.draft = undefined;
      this.stage.draw();
      this.#showSettings(this.stage.player.reel.run);
    }
  }

  /** Runs the lesson with other changes, from the end of iteration `t` or from where it stands.
   * @param {Settings} changes @param {{t?: number, playing?: boolean}} [from] */
  change(changes, { t, playing = this.stage.player?.playing } = {}) {
    return this.go({ changes, ...(t === undefined ? {} : { t, phase: t ? LAST : 0 }) }, playing);
  }

  /** A change that needs no new run. @param {Partial<Address>} part */
  set(part) {
    Object.assign(this.address, part);
    this.stage.draw();
    this.moved();
  }

  moved() {
    // Browsers limit how often the address may be replaced.
    const { playing } = this.stage.player ?? {};
    const busy = playing || this.#recording;
    this.#recording ||= setTimeout(() => ((this.#recording = 0), this.record()), 350);
    if (!busy) this.record();
  }

  /** Writes where the visitor is into the address bar. */
  record(asNew = false) {
    const { player } = this.stage;
    if (this.busy || (!asNew && this.#written !== location.hash)) return;
    if (player && !this.address.page) Object.assign(this.address, { t: player.frame.t, phase: player.skimming && player.frame.t ? -1 : player.phase });
    const hash = writeAddress(this.address);
    if (hash !== (location.hash || "#")) history[asNew ? "pushState" : "replaceState"](null, "", location.href.split("#")[0] + hash);
    this.#written = location.hash;
  }

  /** If the address bar holds anything else, the visitor has just changed it and `follow` is about to run. */
  #written = "";

  /** @param {Address} address */
  async #show(address, asNew = false) {
    const ticket = ++this.#ticket;
    this.busy = true;
    byId("main").ariaBusy = "true";
    const preparing = this.#prepare(address);
    let outcome = "refused";
    const finishing = preparing.then((present) => {
      if (ticket !== this.#ticket) return;
      Object.assign(this, { address, busy: false });
      showPlace(address);
      showSwitches(address);
      present();
      this.#written = location.hash;
      this.record(asNew);
      outcome = "shown";
    }, (error) => ticket === this.#ticket && this.failed(error));
    await (this.opening = finishing.then(() => {}));
    if (ticket !== this.#ticket) return "overtaken";
    this.busy = false;
    byId("main").ariaBusy = "false";
    return outcome;
  }

  /** Fetches all that an address needs, and returns the function that shows it. @param {Address} address */
  async #prepare(address) {
    if (address.page === "quiz") {
      await this.quiz.load(address.changes);
      return () => this.quiz.show();
    }
    if (address.page || !address.lesson) {
      if (address.page && !all("article").some((article) => article.dataset.page === address.page)) throw new Refusal(`The lab has no page “${address.page}”.`);
      return () => this.stage.close();
    }
    const lesson = Object.hasOwn(this.catalogue.lessons, address.lesson) ? this.catalogue.lessons[address.lesson] : undefined;
    if (!lesson?.variants[address.variant]) throw new Refusal(`The lab has no lesson “${address.lesson}”${lesson ? " with that variant" : ""}.`);
    const { settings } = lesson.variants[address.variant];
    const differing = Object.entries(address.changes).filter(([name, value]) => value !== undefined && JSON.stringify(value) !== JSON.stringify(settings[name]));
    address.changes = Object.fromEntries(differing);
    const request = { lesson: address.lesson, variant: address.variant, changes: address.changes };
    /** @type {Overview} */
    const run = await this.ask("run", { ...request, t: address.t });
    const reel = new Reel(run, async (times) => (await this.ask("frames", { ...request, times })).frames);
    const frame = await reel.frame(reel.toward(address.t, 0), 0);
    return () => {
      this.#showLesson(lesson, run);
      this.stage.open(reel, frame, address.phase < 0 ? LAST : address.phase, address.phase < 0);
      this.stage.press = this.tools.press;
      this.ask("history", request).then((history) => {
        reel.history = history;
        if (this.stage.player?.reel !== reel) return;
        write("verdict", history.verdict);
        byId("outcome").hidden = !history.verdict;
        this.stage.draw();
      }, this.failed);
    };
  }

  /** @param {any} lesson @param {Overview} run */
  #showLesson(lesson, run) {
    for (const [id, text] of Object.entries({ title: lesson.title, story: lesson.text, watch: lesson.watch, verdict: "" })) write(id, text);
    const variants = byId("variants");
    if (variants.dataset.lesson !== this.address.lesson) {
      const choose = (/** @type {number} */ variant) => this.go({ variant, changes: {}, t: USUAL.t, phase: USUAL.phase });
      variants.replaceChildren(...lesson.variants.map((/** @type {any} */ { caption }, /** @type {number} */ i) => element("button", { onclick: () => choose(i) }, caption)));
      Object.assign(variants, { hidden: lesson.variants.length < 2 }).dataset.lesson = this.address.lesson;
    }
    [...variants.children].forEach((button, i) => (button.ariaPressed = String(i === this.address.variant)));
    if (!this.address.changes.samples) byId("columns").hidden = true;
    byId("thinned").hidden = !run.recorded;
    this.tools.offer(run);
    this.#showSettings(run);
  }

  /** @param {Overview} run */
  #showSettings(run) {
    showSettings(run, this.address.changes, this.controls, async (name, value) => {
      while (this.busy) await this.opening.then(() => new Promise((resume) => setTimeout(resume)));
      const settings = this.stage.player?.reel.run.settings ?? run.settings;
      this.change(withSetting(this.address.changes, settings, this.controls, name, value));
    });
  }
}
