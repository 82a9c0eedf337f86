// Work in progress: its bar and its Cancel, notices, and answers that follow the work and are never stale.
import { make } from "somlab/report/dom.js";
import { byId, every } from "somlab/workbench/dom.js";
import { Refusal, ask } from "somlab/workbench/server.js";

/** @typedef {import("somlab/workbench/server.js").Job} Job */

/** A job that ends sooner shows no bar. */
const PATIENCE_MS = 400;

/** @type {Map<AbortController, import("./types").Progress>} */
const running = new Map();
let timer = 0;

function showStatus() {
  const [[label], [bar], progress] = [every("#status span"), every("#status progress"), [...running.values()].at(-1)];
  if (progress) {
    byId("main").ariaBusy = "true";
    if (label.textContent !== `${progress.stage}…`) label.textContent = `${progress.stage}…`;
    if (progress.total > 1) bar.setAttribute("value", String(progress.done / progress.total));
    else bar.removeAttribute("value");
    timer ||= window.setTimeout(() => (byId("status").hidden = false), PATIENCE_MS);
    return;
  }
  setTimeout(() => {
    if (running.size) return; // one job has led to the next
    clearTimeout(timer);
    [timer, byId("status").hidden, byId("main").ariaBusy] = [0, true, "false"];
  });
}

/** @param {string} message none closes it @param {{label: string, run: () => void}} [action] */
export function notify(message, action) {
  every("#notice p")[0].textContent = message;
  byId("notice").hidden = !message;
  Object.assign(byId("notice-action"), { hidden: !action, textContent: action?.label ?? "" });
  byId("notice-action").onclick = () => {
    notify("");
    action?.run();
  };
}

/** Runs the task under the bar.
 * @param {(job: Job) => Promise<unknown>} task @param {AbortController} controller @param {(message: string) => void} refused */
export async function run(task, controller = new AbortController(), refused = notify) {
  const { signal } = controller;
  /** @param {import("./types").Progress} event */
  const progress = (event) => {
    running.set(controller, event);
    showStatus();
  };
  progress({ stage: "Working", done: 0, total: 1 });
  try {
    await task({ signal, progress });
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof Refusal)) throw error;
    refused(error.message);
  } finally {
    running.delete(controller);
    showStatus();
  }
}

export function connectJobs() {
  byId("cancel").addEventListener("click", () => [...running.keys()].forEach((controller) => controller.abort()));
  byId("notice-close").addEventListener("click", () => notify(""));
  showStatus();
}

/** The answer to the latest request of one kind. A new request abandons the one before it. @template Answer */
export class Follower {
  /** The last that came, which may be to an earlier request. @type {Answer | undefined} */
  answer;
  /** @type {"idle" | "waiting" | "early" | "done" | "refused" | "cancelled"} */
  state = "idle";
  refusal = "";
  /** @type {object | null} */
  request = null;
  #controller = new AbortController();

  /** @param {string} kind @param {() => void} changed @param {(answer: any) => Promise<Answer>} prepare */
  constructor(kind, changed, prepare = async (answer) => answer) {
    this.kind = kind;
    this.changed = changed;
    this.prepare = prepare;
  }

  /** The answer, if it is to the latest request. */
  get current() {
    return this.state === "done" || this.state === "early" ? this.answer : undefined;
  }

  /** @param {object | null} request */
  follow(request) {
    if (JSON.stringify(request) === JSON.stringify(this.request)) return;
    this.request = request;
    this.#start();
  }

  retry() {
    this.#start();
    this.changed();
  }

  #start() {
    const [earlier, controller, { request }] = [this.#controller, new AbortController(), this];
    [this.#controller, this.state] = [controller, request ? "waiting" : "idle"];
    earlier.abort();
    if (!request) return;
    /** @param {Partial<Follower<Answer>>} news */
    const become = (news) => {
      if (controller !== this.#controller) return;
      Object.assign(this, news);
      this.changed();
    };
    /** @param {any} part @param {"early" | "done"} state */
    const take = async (part, state) => {
      const answer = await this.prepare(part);
      if (!controller.signal.aborted) become({ answer, state });
    };
    controller.signal.addEventListener("abort", () => become({ state: "cancelled" }));
    run(
      async (job) => take(await ask(this.kind, request, job, (part) => take(part, "early")), "done"),
      controller,
      (refusal) => become({ refusal, state: "refused" }),
    );
  }

  /** Why there is no answer, with a way on. @param {import("somlab/workbench/bench.js").Bench} bench @returns {Node[]} */
  trouble(bench) {
    if (this.state !== "refused" && this.state !== "cancelled") return [];
    const refused = this.state === "refused";
    return [
      make("p", { role: "alert" }, refused ? this.refusal : "Cancelled."),
      make("button", { onclick: () => bench.undo(), hidden: !bench.canUndo }, "Undo the last change"),
      make("button", { onclick: () => this.retry() }, refused ? "Try again" : "Run it again"),
    ];
  }
}

/** @param {HTMLElement} box @param {Node[]} nodes */
export function showTrouble(box, nodes) {
  const text = nodes.map((node) => node.textContent).join("");
  if (box.textContent !== text) box.replaceChildren(...nodes);
  box.hidden = !nodes.length;
}
