// A choice in words, and numbers as text.
import { UNITS, clusterOf, distinct, samplesOf, sizeOf, unitsOf } from "somlab/report/groups.js";

/** @typedef {import("./types").Data} Data */
/** @typedef {import("./types").Choice} Choice */

/** The names that are given for one unit that is kept, whose sentence can be scrolled, and for anything else. */
const [MOST_IN_A_UNIT, MOST_NAMES] = [100, 12];

/** @param {number} count */
export const whole = (count) => count.toLocaleString("en");

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** As report/numbers.py writes a number in the tables. @param {number} value @param {number} figures */
export function rounded(value, figures) {
  const size = Math.abs(value);
  if (size >= 10 ** (figures - 1) && size < 1e12) return value.toFixed(0);
  const short = Number(value.toPrecision(figures));
  return size && (size < 1e-4 || size >= 1e12) ? short.toExponential() : String(short);
}

/** @param {(string | number)[]} items @param {number} most @param {number} total */
function listing(items, most, total = items.length) {
  const shown = items.slice(0, most);
  return shown.join(", ") + (total > shown.length ? ` and ${whole(total - shown.length)} more` : "");
}

/** @param {Data} data @param {number[]} samples @param {number} most @param {number} total */
function named(data, samples, most, total = samples.length) {
  return listing(
    samples.slice(0, most).map((sample) => data.samples.names[sample]),
    most,
    total,
  );
}

/** Such as "Species: Gentoo", or "Sample 12". @param {Data} data @param {Choice} choice of classes, or of found samples */
export function title(data, { by, groups, found = [] }) {
  if (by === UNITS) return `${found.length === 1 ? "Sample" : "Samples"} ${named(data, found, MOST_NAMES)}`;
  const { name, classes } = data.labels[by - 1];
  return `${name}: ${listing(
    groups.map((group) => classes[group]),
    3,
  )}`;
}

/** @param {Data} data @param {Choice} choice */
function place(data, choice) {
  const units = unitsOf(data, choice);
  const clusters = distinct(units.map((unit) => data.clusters[unit]));
  const within = `${clusters.length === 1 ? "cluster" : "clusters"} ${listing(clusters, MOST_NAMES)}`;
  if (units.length > 1) return `${counted(units.length, "unit")} of ${within}`;
  return `unit ${units[0]} (row ${Math.floor(units[0] / data.cols)}, column ${units[0] % data.cols}), ${within}`;
}

/** @param {Data} data @param {Choice} choice @param {number} most */
function contents(data, choice, most = MOST_NAMES) {
  const [size, samples] = [sizeOf(data, choice), samplesOf(data, choice)];
  return counted(size, data.noun) + (samples.length ? `: ${named(data, samples, most, size)}` : "");
}

/** @param {Data} data @param {number[]} samples */
function offTheMap(data, samples) {
  const off = samples.filter((sample) => data.samples.groups[UNITS][sample] < 0);
  if (!off.length) return "";
  const subject = title(data, { by: UNITS, groups: [], found: off });
  return `${subject} ${off.length === 1 ? "is" : "are"} empty or all missing, and so not on the map.`;
}

/** @param {Data} data @param {Choice} choice that is not empty @param {boolean} isKept */
export function describe(data, choice, isKept = false) {
  const sentences = [];
  if (choice.found) {
    const found = choice.found.filter((sample) => data.samples.groups[UNITS][sample] >= 0);
    const subject = `${title(data, { ...choice, found })} ${found.length === 1 ? "is" : "are"}`;
    const holders = choice.groups.length === 1 ? "The unit holds" : "The units hold";
    if (found.length) sentences.push(`${subject} in ${place(data, choice)}. ${holders} ${contents(data, choice)}.`);
    sentences.push(offTheMap(data, choice.found));
  } else if (choice.by !== UNITS) {
    const size = sizeOf(data, choice);
    sentences.push(`${title(data, choice)}.`, size ? `${counted(size, data.noun)} in ${place(data, choice)}.` : "");
    sentences.push(offTheMap(data, samplesOf(data, choice)));
  } else {
    const cluster = choice.groups.length > 1 && clusterOf(data, choice);
    const where = cluster ? `${data.titles[cluster - 1]}, ${counted(choice.groups.length, "unit")}` : place(data, choice);
    const most = isKept && choice.groups.length === 1 ? MOST_IN_A_UNIT : MOST_NAMES;
    sentences.push(`${where[0].toUpperCase()}${where.slice(1)}. ${contents(data, choice, most)}.`);
  }
  return sentences.filter(Boolean).join(" ");
}

/** It says what was searched, so that it denies nothing else. @param {Data} data @param {string} query */
export function nothingFound({ samples, labels }, query) {
  const names = samples.names.length ? [`the names of ${counted(samples.names.length, "sample")}`] : [];
  const classes = labels.length ? [`the classes of ${labels.map((label) => label.name).join(", ")}`] : [];
  return `“${query.trim()}” is not among ${[...names, ...classes].join(" or ")}.`;
}
