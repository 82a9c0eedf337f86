// Keeps the browser's address bar and history in step with the page.
import { writeAddress } from "somlab/lab/address.js";

/** Browsers limit how often an address may be replaced. */
const PAUSE = 350;

export class AddressBar {
  #written = location.hash;
  #timer = 0;

  /** @param {() => import("somlab/lab/address.js").Address | undefined} current nothing while the page is between two */
  constructor(current) {
    this.current = current;
  }

  /** The page has come somewhere new. @param {boolean} undoable by the browser's Back button */
  arrive(undoable) {
    this.#written = location.hash;
    this.write(undoable ? "pushState" : "replaceState");
  }

  /** @param {"pushState" | "replaceState"} how */
  write(how = "replaceState") {
    const address = this.current();
    // Any other hash is one that the visitor has just asked for, and that the page is about to follow.
    if (!address || location.hash !== this.#written) return;
    const hash = writeAddress(address);
    if (hash !== (location.hash || "#")) history[how](null, "", location.href.split("#")[0] + hash);
    this.#written = location.hash;
  }

  /** At once after a rest, and otherwise when the pause is over. */
  writeSoon() {
    if (this.#timer) return;
    this.write();
    this.#timer = setTimeout(() => {
      this.#timer = 0;
      this.write();
    }, PAUSE);
  }
}
