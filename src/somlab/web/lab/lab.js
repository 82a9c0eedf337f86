// The page as a whole. The address says what to show; every change goes through it.
import { readAddress, writeAddress } from "somlab/lab/address.js";
import { AddressBar } from "somlab/lab/address-bar.js";
import { all, byId, notify } from "somlab/lab/dom.js";
import { keep, unpacked } from "somlab/lab/keeping.js";
import { prepareLesson } from "somlab/lab/lesson.js";
import { leavePlace, showPlace, showSize } from "somlab/lab/navigation.js";
import { showTable } from "somlab/lab/own-table.js";
import { LAST } from "somlab/lab/player.js";
import { Quiz } from "somlab/lab/quiz.js";
import { showSettings } from "somlab/lab/settings.js";
import { Refusal, SOURCES, ServerGone } from "somlab/lab/sources.js";
import { Stage } from "somlab/lab/stage.js";
import { Tools } from "somlab/lab/tools.js";
import { showSwitches } from "somlab/lab/transport.js";
import { record, retraced, stepsOf } from "somlab/lab/undo.js";

/** @typedef {import("somlab/lab/address.js").Address} Address */

export class Lab {
  ask = SOURCES[document.body.dataset.mode ?? ""];
  live = document.body.dataset.mode !== "recorded";
  address = readAddress("");
  bar = new AddressBar(() => (this.busy ? undefined : this.#current()));
  serverGone = false;
  /** The newest address that Python is working on. @type {Promise<unknown> | undefined} */ #preparing;

  constructor() {
    this.stage = new Stage(this);
    this.tools = new Tools(this);
    this.quiz = new Quiz(this);
    addEventListener("pagehide", () => leavePlace(this.#current()));
    byId("live").disabled = byId("tools").disabled = !this.live;
    byId("reset").addEventListener("click", () => this.change({}, { t: 0 }));
    for (const way of /** @type {const} */ (["undo", "redo"]))
      byId(way).addEventListener("click", () => this.retrace(way));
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

  /** What is on the screen, as a link that opens in any browser. Of a loaded table it has only the chosen columns. */
  get link() {
    const address = this.#current();
    const { table, columns, ...changes } = address.changes;
    return location.href.split("#")[0] + writeAddress({ ...address, changes }, true);
  }

  /** @param {unknown} error */
  failed = (error) => {
    if (!(error instanceof Refusal)) throw error;
    this.serverGone ||= error instanceof ServerGone;
    notify(error.message);
  };

  /** Says once that the server has gone, and when it is back takes up whatever the address bar asks for. */
  async takePulse() {
    const error = await this.ask("pulse", {}).then(
      () => undefined,
      (failure) => failure,
    );
    if (error && !this.serverGone) this.failed(error);
    if (error || !this.serverGone) return;
    this.serverGone = false;
    this.bar.write();
    await this.follow();
  }

  /** Follows the address bar. What is refused there gives way to the plain lesson, or to the first. */
  async follow() {
    const kept = { projector: this.address.projector };
    const wanted = readAddress(location.hash, kept);
    notify("");
    for (const address of [wanted, { ...wanted, changes: {}, variant: 0 }, readAddress("", kept)]) {
      const refusal = await this.#show(address, false);
      if (!(refusal instanceof Refusal) || refusal instanceof ServerGone) return;
    }
  }

  /** Goes somewhere new, in a way that the browser's Back button undoes, and returns whether it got there.
   * @param {Partial<Address>} part */
  async go(part, playing = false) {
    this.bar.write();
    notify("");
    const outcome = await this.#show({ ...this.#current(), ...part }, true);
    const { player } = this.stage;
    if (!player || this.busy) return outcome === true;
    if (playing) player.play();
    if (outcome instanceof Refusal && !this.address.page) {
      this.stage.draft = undefined;
      this.stage.draw();
      this.showForm();
    }
    return outcome === true;
  }

  /** Runs the lesson with other changes, from the end of iteration `t` or from where it stands. Undo takes it back.
   * @param {Settings} changes @param {{t?: number, playing?: boolean, variant?: number, note?: string}} [how] */
  async change(changes, { t, playing = this.stage.player?.playing, variant = this.address.variant, note = "" } = {}) {
    const before = { ...this.#current() };
    const place = t === undefined ? {} : { t, phase: t ? LAST : 0 };
    if (!(await this.go({ changes, variant, ...place }, playing))) return;
    const left = writeAddress(before);
    if (left !== writeAddress({ ...before, variant, changes: this.address.changes })) record(before.lesson, left);
    this.#showUndo();
    notify(note);
  }

  /** @param {import("somlab/lab/undo.js").Way} way */
  async retrace(way) {
    while (this.busy) await this.settled();
    const [{ lesson }, left] = [this.address, writeAddress(this.#current())];
    const step = stepsOf(lesson)[way].at(-1);
    if (!step) return;
    const { variant, changes, t, phase } = readAddress(step);
    if (await this.go({ variant, changes, t, phase })) retraced(lesson, way, left);
    this.#showUndo();
  }

  #showUndo() {
    for (const [way, steps] of Object.entries(stepsOf(this.address.lesson)))
      byId(way).ariaDisabled = String(!steps.length);
  }

  /** Makes the settings and the column pickers say what is drawn. */
  showForm() {
    const run = this.stage.player?.reel.run;
    if (!run) return;
    showSettings(this, run);
    showTable(this.address.changes, run);
    this.#showUndo();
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

  /** Returns true, or the refusal. An address that a newer one overtakes is dropped.
   * @param {Address} address @param {boolean} undoable */
  async #show(address, undoable) {
    const preparing = (this.#preparing = this.#prepare(address));
    byId("main").ariaBusy = "true";
    const outcome = await preparing.then(null, (/** @type {Error} */ error) => error);
    if (preparing !== this.#preparing) return undefined;
    this.#preparing = undefined;
    byId("main").ariaBusy = "false";
    if (outcome instanceof Error) return (this.failed(outcome), outcome);
    leavePlace(this.#current());
    this.address = address;
    showPlace(address);
    showSwitches(address);
    outcome();
    this.bar.arrive(undoable);
    return true;
  }

  /** Fetches all that an address needs, and returns the function that shows it. @param {Address} address */
  async #prepare(address) {
    if (address.page === "quiz") return this.quiz.load(address.changes).then(() => () => this.quiz.show());
    if (!address.page) {
      address.changes = await unpacked(address.changes);
      const show = await prepareLesson(this, address);
      await keep(address.changes);
      return show;
    }
    if (!all("article").some((article) => article.dataset.page === address.page)) {
      throw new Refusal(`The lab has no page “${address.page}”: choose one from the course.`);
    }
    return () => this.stage.close();
  }
}
