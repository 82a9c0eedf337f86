// The page as a whole. The address says what to show; every change goes through it.
import { readAddress } from "somlab/lab/address.js";
import { AddressBar } from "somlab/lab/address-bar.js";
import { all, byId, notify } from "somlab/lab/dom.js";
import { prepareLesson } from "somlab/lab/lesson.js";
import { showPlace, showSize } from "somlab/lab/navigation.js";
import { LAST } from "somlab/lab/player.js";
import { Quiz } from "somlab/lab/quiz.js";
import { showSettings } from "somlab/lab/settings.js";
import { Refusal, SOURCES, ServerGone } from "somlab/lab/sources.js";
import { Stage } from "somlab/lab/stage.js";
import { Tools } from "somlab/lab/tools.js";
import { showSwitches } from "somlab/lab/transport.js";

/** @typedef {import("somlab/lab/address.js").Address} Address */

export class Lab {
  ask = SOURCES[document.body.dataset.mode ?? ""];
  live = document.body.dataset.mode !== "recorded";
  address = readAddress("");
  bar = new AddressBar(() => (this.busy ? undefined : this.#current()));
  /** The newest address that Python is working on. @type {Promise<unknown> | undefined} */ #preparing;

  constructor() {
    this.stage = new Stage(this);
    this.tools = new Tools(this);
    this.quiz = new Quiz(this);
    byId("live").disabled = byId("tools").disabled = !this.live;
    byId("reset").addEventListener("click", () => this.change({}, { t: 0 }));
  }

  get busy() {
    return Boolean(this.#preparing);
  }

  /** Waits until the page shows the address that was last asked for. */
  async settled() {
    while (this.#preparing) await this.#preparing.catch(() => {});
  }

  /** The address, with the place that the player has come to. A phase of -1 is the state after the iteration. */
  #current() {
    const { player } = this.stage;
    if (!player || this.address.page) return this.address;
    return Object.assign(this.address, {
      t: player.frame.t,
      phase: player.skimming && player.frame.t ? -1 : player.phase,
    });
  }

  /** @param {unknown} error */
  failed = (error) => {
    if (!(error instanceof Refusal)) throw error;
    notify(error.message);
  };

  /** Follows the address bar. What is refused there gives way to the plain lesson, or to the first. */
  async follow() {
    const kept = { projector: this.address.projector };
    const wanted = readAddress(location.hash, kept);
    notify("");
    for (const address of [wanted, { ...wanted, changes: {}, variant: 0 }, readAddress("", kept)]) {
      const refusal = await this.#show(address, false);
      if (!refusal || refusal instanceof ServerGone) return;
    }
  }

  /** Goes somewhere new, in a way that the browser's Back button undoes. @param {Partial<Address>} part */
  async go(part, playing = false) {
    this.bar.write();
    notify("");
    const refusal = await this.#show({ ...this.#current(), ...part }, true);
    const { player } = this.stage;
    if (!player || this.busy) return;
    if (playing) player.play();
    if (!refusal || this.address.page) return;
    this.stage.draft = undefined;
    this.stage.draw();
    showSettings(this, player.reel.run);
  }

  /** Runs the lesson with other changes, from the end of iteration `t` or from where it stands.
   * @param {Settings} changes @param {{t?: number, playing?: boolean}} [from] */
  change(changes, { t, playing = this.stage.player?.playing } = {}) {
    return this.go({ changes, ...(t === undefined ? {} : { t, phase: t ? LAST : 0 }) }, playing);
  }

  /** A change that needs no new run. @param {Partial<Address>} part */
  set(part) {
    Object.assign(this.address, part);
    showSize(this.address);
    this.stage.draw();
    this.moved();
  }

  moved() {
    this.bar.writeSoon();
  }

  /** Returns the refusal, if there is one. An address that a newer one overtakes is dropped.
   * @param {Address} address @param {boolean} undoable */
  async #show(address, undoable) {
    const preparing = (this.#preparing = this.#prepare(address));
    byId("main").ariaBusy = "true";
    const outcome = await preparing.then(null, (/** @type {Error} */ error) => error);
    if (preparing !== this.#preparing) return undefined;
    this.#preparing = undefined;
    byId("main").ariaBusy = "false";
    if (outcome instanceof Error) return (this.failed(outcome), outcome);
    this.address = address;
    showPlace(address);
    showSwitches(address);
    outcome();
    this.bar.arrive(undoable);
    return undefined;
  }

  /** Fetches all that an address needs, and returns the function that shows it. @param {Address} address */
  async #prepare(address) {
    if (address.page === "quiz") return this.quiz.load(address.changes).then(() => () => this.quiz.show());
    if (!address.page) return prepareLesson(this, address);
    if (!all("article").some((article) => article.dataset.page === address.page)) {
      throw new Refusal(`The lab has no page “${address.page}”: choose one from the course.`);
    }
    return () => this.stage.close();
  }
}
