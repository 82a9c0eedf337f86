// Starts the lab.
import { mountFigures } from "somlab/lab/figures.js";
import { Lab } from "somlab/lab/lab.js";
import { connectFrame } from "somlab/lab/navigation.js";
import { offerOwnTable } from "somlab/lab/own-table.js";
import { connectTransport } from "somlab/lab/transport.js";

export const lab = new Lab();
const figures = mountFigures();
connectFrame(() => [...figures, () => lab.stage.draw()].forEach((draw) => draw()));
connectTransport(lab);
offerOwnTable(lab);
addEventListener("hashchange", () => lab.follow());
lab.follow();

/** Tells the visitor that the server has gone before they next need it. */
async function takePulse() {
  if (!document.hidden) await lab.ask("pulse", {});
  setTimeout(() => takePulse().catch(lab.failed), 3000);
}
if (document.body.dataset.mode === "served") takePulse().catch(lab.failed);
