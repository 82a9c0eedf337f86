// What Python wrote into the page: the lessons, and the settings that each network takes.
import { byId } from "somlab/lab/dom.js";

/** @type {Catalogue} */
export const catalogue = JSON.parse(byId("catalogue").textContent ?? "");
