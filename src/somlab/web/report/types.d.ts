// What report/payload.py, groups.py and samples.py write into the page.

type Point = import("somlab/map-canvas.js").Point;
type Rgb = import("somlab/map-canvas.js").Rgb;
type Cells = import("somlab/map-canvas.js").Cells;

/** A variable's mean in each group, as float32 shares of the way from `low` to `high`. */
export type Means = { low: number; high: number; shares: string; counts?: number[] };

/** One way to divide the samples that are on the map: by unit, or by the classes of a label. */
export type Grouping = {
  sizes: number[];
  /** One for each plane. */
  means: Means[];
  /** For each grouping: a group of this one, a group of that one, and the number of samples in both. */
  overlaps: [number, number, number][][];
};

export type Label = { name: string; classes: string[]; colours: string[] };

export type MapData = {
  cols: number;
  cells: Cells;
  umatrixCells: Cells;
  borders: Point[][];
  clusters: number[];
  clusterNumbers: [Point, number][];
  names: Record<string, [string[], number]>;
  tints: Rgb[];
  colours: string[];
  /** Such as "Cluster 2: Wet meadows". */
  titles: string[];
  ordinations: { method: string; distance: string; samples: number[]; points: Point[] }[];
  ramp: Rgb[];
  umatrixRamp: Rgb[];
  umatrix: string;
  planes: { levels: string; figures: number; ofClusters: string[] }[];
  /** The units, and then each of `labels`. */
  groupings: Grouping[];
  labels: Label[];
  noun: string;
};

export type Samples = {
  names: string[];
  /** For each grouping, each sample's group, or -1. */
  groups: number[][];
  /** The last columns of the table of samples, as text. */
  scores: string[][];
  /** What to say of the samples that the page does not hold; empty if it has all. */
  lacking: string;
};

export type Data = MapData & { samples: Samples };

/** Some groups of the grouping `by`. `found` are the samples that a search for names led to. */
export type Choice = { by: number; groups: number[]; found?: number[] };
