// Where in a run the visitor is, and how that moves with the clock. It holds no DOM.

/** @typedef {import("somlab/lab/reel.js").Reel} Reel */

export const LAST = Infinity;
const LONGEST_MOVE = 700;

export class Player {
  /** @type {Reel} */ reel;
  /** @type {Frame} */ frame;
  phase = 0;
  /** How far the phase's animation has come. */
  share = 1;
  playing = false;
  /** Whether fast mode came here, so that no one phase is to be shown. */
  skimming = false;
  /** The iteration that is being fetched for the slider. @type {number | undefined} */
  sought;
  #queue = Promise.resolve();
  #arrived = 0;
  #closed = false;
  #ticking = false;

  /** @param {Reel} reel
   * @param {{pace(): {speed: number, stride: number, still: boolean}, moved(): void, failed(error: unknown): void}} host */
  constructor(reel, host) {
    this.reel = reel;
    this.host = host;
    [this.frame] = reel.run.frames;
  }

  get atStart() {
    return this.reel.toward(this.frame.t, -1) === this.frame.t && this.phase === 0;
  }

  get atEnd() {
    return this.reel.toward(this.frame.t, 1) === this.frame.t && this.phase === this.frame.events.length - 1;
  }

  /** The phase that the Next button leads to. All iterations of a run open with the same one. */
  get upcoming() {
    return (
      this.frame.events[this.phase + 1] ??
      (this.atEnd ? undefined : this.reel.run.frames.find(({ t }) => t > 0)?.events[0])
    );
  }

  /** Milliseconds that playing spends on each picture. */
  get #dwell() {
    const { speed, stride } = this.host.pace();
    const phase = 4000 * 0.55 ** speed;
    return stride ? Math.max(16, phase / 10) : phase;
  }

  /** Moves wait their turn, so that no key press is lost while a frame is on its way.
   * @param {() => Promise<void>} move */
  #inTurn(move) {
    const done = () => (this.#closed ? undefined : move());
    return (this.#queue = this.#queue.then(done).catch((error) => (this.pause(), this.host.failed(error))));
  }

  /** @param {number} t @param {number} phase @param {number} stride */
  async #go(t, phase, stride, { animated = false, skimming = false } = {}) {
    const frame = await this.reel.frame(t, stride);
    if (this.#closed) return;
    Object.assign(this, { frame, skimming, phase: Math.max(0, Math.min(phase, frame.events.length - 1)) });
    this.share = animated && !this.host.pace().still ? 0 : 1;
    this.#arrived = performance.now();
    this.#wake();
  }

  async #forward() {
    const { t, events } = this.frame;
    if (this.phase + 1 < events.length) await this.#go(t, this.phase + 1, 1, { animated: true });
    else if (!this.atEnd) await this.#go(this.reel.toward(t, 1), 0, 1, { animated: true });
  }

  /** To the next multiple of the stride. @param {number} stride */
  #skim(stride) {
    return this.#go(this.reel.toward(this.frame.t, stride - (this.frame.t % stride)), LAST, stride, { skimming: true });
  }

  /** @param {() => Promise<void>} move */
  #byHand(move) {
    this.playing = false;
    return this.#inTurn(async () => (await move(), this.host.moved()));
  }

  next = () => this.#byHand(() => this.#forward());

  back = () =>
    this.#byHand(async () => {
      if (this.phase) await this.#go(this.frame.t, this.phase - 1, -1);
      else if (!this.atStart) await this.#go(this.reel.toward(this.frame.t, -1), LAST, -1);
    });

  /** To the end of this iteration, or of its neighbour. @param {1 | -1} way */
  iterate = (way) =>
    this.#byHand(() => {
      const unfinished = way > 0 && this.phase < this.frame.events.length - 1;
      return this.#go(this.reel.toward(this.frame.t, unfinished ? 0 : way), LAST, way, { animated: way > 0 });
    });

  /** Of several that wait, only the last is fetched. @param {number} t @param {number} phase */
  seek(t, phase, skimming = false) {
    this.sought = t;
    return this.#byHand(async () => {
      if (this.sought !== t) return;
      const going = this.#go(this.reel.toward(this.frame.t, t - this.frame.t), phase, 0, { skimming });
      await going.finally(() => this.sought === t && (this.sought = undefined));
    });
  }

  async play() {
    if (this.atEnd) await this.seek(0, 0);
    this.playing = true;
    this.#arrived = performance.now() - this.#dwell;
    this.#wake();
  }

  pause() {
    this.playing = false;
    this.host.moved();
  }

  /** Ends the player: whatever it still waits for is dropped. */
  close() {
    this.#closed = true;
    Object.assign(this, { playing: false, share: 1 });
  }

  #wake() {
    if (this.#ticking || (!this.playing && this.share === 1)) return;
    this.#ticking = true;
    requestAnimationFrame(async () => {
      if (!this.#closed) await this.#tick();
      this.#ticking = false;
      this.#wake();
    });
  }

  async #tick() {
    const [elapsed, dwell, { stride }] = [performance.now() - this.#arrived, this.#dwell, this.host.pace()];
    const due = this.playing && elapsed + 4 >= dwell;
    if (due) {
      // At the highest speeds several phases pass between two pictures.
      const count = stride ? 1 : Math.max(1, Math.round(17 / dwell));
      for (let i = 0; i < count; i++)
        await this.#inTurn(async () => (this.playing ? (stride ? this.#skim(stride) : this.#forward()) : undefined));
      if (this.atEnd) this.playing = false;
      if (dwell < 100) this.share = 1;
    } else if (this.share < 1) {
      this.share = Math.min(1, elapsed / Math.min(LONGEST_MOVE, this.playing ? 0.7 * dwell : Infinity));
    } else return;
    this.host.moved();
  }
}
