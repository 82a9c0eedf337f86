// From two columns of a loaded table, and perhaps a column of classes, to samples that fit the picture.
import { rounded } from "somlab/lab/geometry.js";
import { Refusal } from "somlab/lab/sources.js";

/** @typedef {{name: string, values: (number | null)[], meaning?: string}} Column */
/** @typedef {{name: string, numbers: Column[], classes: Column[], notes: string[]}} Table */
/** The places of the columns across and up among the numbers, and of the classes or -1. @typedef {number[]} Choice */

const HALF_WIDTH = 0.9;

/** The rows that have a value in each chosen column. @param {Table} table @param {Choice} choice */
export function usableRows({ numbers, classes }, [across, up, signs]) {
  const chosen = [numbers[across], numbers[up], classes[signs]];
  return [...numbers[across].values.keys()].filter((row) => chosen.every((column) => column?.values[row] !== null));
}

/** @param {Column} column @param {number[]} rows */
function rescaled({ values }, rows) {
  const used = rows.map((row) => Number(values[row]));
  const [low, high] = [Math.min(...used), Math.max(...used)];
  return used.map((value) => (high > low ? HALF_WIDTH * ((2 * (value - low)) / (high - low) - 1) : 0));
}

/** @param {Settings} changes @param {Table} table @param {Choice} columns @returns {Settings} */
export function withTable(changes, table, columns) {
  const rows = usableRows(table, columns);
  if (!rows.length) throw new Refusal("No row has a value in each of the chosen columns: choose others.");
  const axes = columns.slice(0, 2).map((place) => table.numbers[place]);
  const [across, up] = axes.map((column) => rescaled(column, rows));
  const signs = table.classes[columns[2]];
  return {
    ...changes,
    table,
    columns,
    features: axes.map(({ name }) => `${name} (rescaled)`),
    samples: rows.map((_, i) => rounded([across[i], up[i]])),
    classes: signs && rows.map((row) => signs.values[row]),
    edits: undefined,
    metric: "euclidean",
  };
}

/** @param {Table} table @param {Choice} columns */
export function describeRows(table, columns) {
  const used = usableRows(table, columns).length;
  const lacking = table.numbers[0].values.length - used;
  return [
    `${table.name}: ${used} rows, each column rescaled to run from −${HALF_WIDTH} to ${HALF_WIDTH}.`,
    lacking ? `Left out for lack of a value: ${lacking}.` : "",
    table.classes[columns[2]]?.meaning,
    ...table.notes,
  ].join(" ");
}
