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

/** Tells the visitor that the server has gone before they next need it, and notices its return. */
async function watchServer() {
  if (!document.hidden) await lab.takePulse();
  setTimeout(watchServer, lab.serverGone ? 1000 : 3000);
}
if (document.body.dataset.mode === "served") watchServer();
