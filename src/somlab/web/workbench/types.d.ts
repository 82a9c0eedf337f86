// What the page and somlab/workbench say to each other.

type Question = import("somlab/questions.js").Question;

export type Held = { key: string; name: string };
export type Keywords = Record<string, any>;

/** All that decides the results: `Work` in work.py. */
export type Work = {
  table: Held | null;
  reading: Keywords;
  env: Held | null;
  env_sheet: string | null;
  options: Keywords;
  saved: Held | null;
  fresh: Held | null;
  fresh_reading: Keywords;
};

export type Step = "table" | "map" | "save" | "place";

export type Given = {
  start: Work;
  mostFileBytes: number;
  tooLarge: string;
  savedSuffixes: string[];
  mostNameLetters: number;
};

export type Progress = { stage: string; done: number; total: number };

export type Table = {
  sheets: string[];
  sheet: string;
  size: [number, number];
  /** `token` is what the reader's keywords call the column. */
  columns: { name: string; token: string }[];
  question: Question | null;
  matrix: {
    size: [number, number];
    kind: "community" | "measurements" | "distances" | "cells";
    /** The first names. */
    variables: string[];
    layout: "wide" | "transposed" | "long";
    /** The columns of the samples, the variable and the value. */
    long: string[][];
    decisions: string[];
  } | null;
};

/** A role is a letter a cell. A column's heading is its letter and its name, with a tab between. */
export type Tile = { text: string[][]; roles: string[]; rows: string[]; columns: string[] };

type Unmatched = { count: number; names: string[] };
export type Environment = {
  sheets: string[];
  trouble: string;
  match: { columns: number; samples: number; lacking: Unmatched; unused: Unmatched } | null;
};

export type Figure = { name: string; title: string; caption: string };
export type Tree = { across: number[][]; heights: number[][]; leaves: number[] };

/** The last four come with the statistics. */
export type MapAnswer = {
  html: string;
  shape: [number, number];
  scaling: string;
  clusters: number;
  mostClusters: number;
  tree: Tree | null;
  /** How many the map uses. */
  variables: number;
  labels: { name: string; measured: boolean; identifier: boolean }[];
  predictedKind: "classes" | "numbers" | "variables" | null;
  whyNotWatch: string | null;
  figures?: Figure[];
  decisions?: string[];
  command?: string;
  python?: string;
};

export type Placing = {
  about: string;
  methods: string;
  figures: Figure[];
  question: Question | null;
  placed: {
    summary: string;
    decisions: string[];
    samples: string[];
    novel: boolean[];
    columns: { heading: string; isText: boolean; cells: string[] }[];
    note: string;
    file: Held;
    command: string;
  } | null;
};
