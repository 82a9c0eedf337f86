// The report as a page of its own: the views, and what it does for Back and for the printer.
import { loadData } from "somlab/report/data.js";
import { unfold } from "somlab/report/dom.js";
import { NOTHING } from "somlab/report/groups.js";
import { State } from "somlab/report/state.js";
import { showViews } from "somlab/report/views.js";

const { data, edition } = await loadData();
const state = new State(data);

/** The browser keeps the choice with this visit, for a reload and for Back from another page. */
function rememberChoice() {
  let kept = "";
  const keep = () => {
    const entry = { edition, snapshot: state.snapshot() };
    if (kept === (kept = JSON.stringify(entry))) return;
    try {
      history.replaceState(entry, "");
    } catch {
      kept = ""; // Safari allows only so many in a minute
    }
  };
  state.watch(keep);
  // A link within the page starts an entry with no state. Unlike hashchange, this is told at once.
  window.addEventListener("popstate", () => {
    kept = "";
    keep();
  });
}

/** Paper gets every fold open and nothing veiled. Afterwards the page is as it was. */
function preparePrinting() {
  /** @type {(() => void) | undefined} */
  let putBack;
  window.addEventListener("beforeprint", () => {
    const [snapshot, fold] = [state.snapshot(), unfold()];
    putBack ??= () => {
      fold();
      state.restore(snapshot);
    };
    state.choose(NOTHING);
    maps.painter.finish();
  });
  window.addEventListener("afterprint", () => {
    putBack?.();
    putBack = undefined;
  });
}

if (history.state?.edition === edition) state.restore(history.state.snapshot);
const maps = showViews(state);
rememberChoice();
preparePrinting();
document.body.dataset.ready = "true";
