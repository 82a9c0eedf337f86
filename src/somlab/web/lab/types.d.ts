// What Python sends: see lab/events.py and lab/payloads.py. For the type checker only.

type Point = number[];
type Settings = Record<string, any>;

interface Data {
  samples: Point[];
  classes?: number[];
  names?: string[];
  features?: string[];
  links?: number[][];
  unseen?: Point[];
}
interface State {
  weights: Point[];
  wins: number[];
  edges?: number[][];
  ages?: number[];
  errors?: number[];
  pending?: Point;
  classes?: number[];
  umatrix?: number[];
}
type States = Record<string, State>;

interface PhaseEvent {
  phase: string;
  title: string;
  caption: string;
  layer?: string;
  formula?: string;
  sample?: number;
  x?: Point;
  winner?: number;
  winners?: number[];
  second?: number;
  rate?: number;
  scores?: number[];
  ranks?: number[];
  pulls?: number[];
  vectors?: Record<string, Point>;
  numbers?: Record<string, number>;
  changes?: States;
}

/** One iteration. */
interface Frame {
  t: number;
  before: States;
  events: PhaseEvent[];
  homes?: number[];
}

interface Lattice {
  centres: [number, number][];
  outline: [number, number][];
  edges: number[][];
}

interface Overview {
  settings: Settings;
  steps: number;
  data: Data;
  layers: string[];
  view: string;
  extent: [Point, Point];
  closeUp?: [Point, Point];
  focus: Point;
  usual: Settings;
  units: number;
  /** Whether its layers are perceptrons. */
  supervised: boolean;
  needsClasses: boolean;
  blank?: boolean;
  hidden?: Data;
  sheet?: [Point, Point];
  tools: string[];
  edits: number[];
  redrawn: { after: number; data: Data }[];
  lattice?: Lattice;
  trained?: number[];
  planes?: boolean;
  spread?: number[];
  source?: string;
  frames: Frame[];
}

interface RunHistory {
  times: number[];
  plots: Record<string, Record<string, number[]>>;
  trails: Record<string, Point[][]>;
  verdict: { appeared: boolean; evidence: string; judged: boolean };
}

interface Control {
  name: string;
  label: string;
  kind: string;
  options?: [string, string][];
  step?: string;
}
interface Lesson {
  title: string;
  text: string;
  variants: { caption: string; watch: string; scenario: Settings }[];
  opening: number;
}
interface Network {
  controls: Control[];
  layers: string[];
  needsClasses: boolean;
  placed: boolean;
  passes: boolean;
}
interface Catalogue {
  lessons: Record<string, Lesson>;
  networks: Record<string, Network>;
  flatLayouts: string[];
  fixedStarts: string[];
  mostFileBytes: number;
}

interface RunRequest {
  lesson: string;
  variant: number;
  fit: string;
  changes: Settings;
}
type Ask = (kind: string, request: object) => Promise<any>;

/** All that one picture is drawn from. `share` is how far the phase's animation has come. */
interface Moment {
  run: Overview;
  history?: RunHistory;
  frame: Frame;
  data: Data;
  event: PhaseEvent;
  previous: States;
  states: States;
  share: number;
  extent: [Point, Point];
  cells: boolean;
  trails: boolean;
  attitude: Point;
  zoom: number;
}

interface Answer {
  label: string;
  right: boolean;
  why: string;
  point?: Point;
}
interface Question {
  text: string;
  kind: "neuron" | "point" | "choice";
  run: Overview;
  shown: number;
  revealing: number;
  answers: Answer[];
  reach?: number;
  miss?: string;
}
