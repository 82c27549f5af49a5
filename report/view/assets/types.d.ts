// What the viewer's server sends. The Go types of the same names say what each key means.

interface TraceStatus {
  version: string;
  session: number;
  name: string;
  frames: number;
  done: boolean;
  progress: number;
  duration: number;
  untimed?: boolean;
  verdict?: string;
  trigger: number;
  levels: { name: string; doc: string; count: number }[];
  problem?: string;
  warning?: string;
  judgedTo?: number;
}

interface Subject {
  name?: string;
  value?: string;
  outer?: string;
  side?: string;
  form?: "kind" | "number" | "bytes" | "header";
}

interface RowCell extends Subject {
  label?: string;
  text: string;
  doc?: string;
  color?: string;
}

interface RowGroup {
  header?: string;
  label: string;
  doc?: string;
  color?: string;
  serial: number;
  cells: RowCell[];
}

interface TraceRow {
  event: number;
  frame: number;
  frames: number[];
  count: number;
  last: number;
  time: number;
  seconds: string;
  from?: string;
  to?: string;
  back?: boolean;
  columns?: RowCell[];
  groups: RowGroup[];
  findings?: { rule: string; frame: number; severity: string; message: string }[];
}

interface RowsAnswer {
  total: number;
  from: number;
  done: boolean;
  stopped?: boolean;
  searched: number;
  rows: TraceRow[];
}

interface EventDetail {
  frame: number;
  seconds: string;
  fields: (Field & Subject)[];
  captured: number;
  head?: string;
  tail?: string;
  unknown?: [number, number][];
}

interface ComparisonStatus {
  version: string;
  sides: TraceStatus[];
  levels: string[];
  level: string;
  ready: boolean;
  alike?: boolean;
  rows: number;
  differences: number;
  first?: number;
  notes?: string[];
  connections: { id: number; name: string; differences: number }[];
  tables?: Table[];
  problem?: string;
}

interface PairedRow {
  kind: "alike" | "changed" | "missing" | "extra";
  connection: number;
  sides: (TraceRow | null)[];
}

interface PairedDetail extends EventDetail {
  event: number;
  fields: (Field & Subject & { twin: number })[];
}

interface CheckAnswer {
  problem?: string;
  start: number;
  end: number;
  level?: string;
}

interface Completion {
  word: string;
  offers: { name: string; doc: string }[];
}

// What the page's parts give each other.

type Params = Record<string, string | number | undefined>;

interface Panel {
  pane: "strip" | "side" | "lower" | "pair";
  id: string;
  title: string;
  order: number;
  /** Fills the panel, when it is first shown. */
  mount(element: HTMLElement): void;
  shown?(): void;
}

interface Command {
  /** As KeyboardEvent.key names it. */
  key?: string;
  title: string;
  menu?: "go" | "row" | "export";
  run(): unknown;
}

/** One with nothing to run is a heading. */
interface MenuItem {
  title: string;
  key?: string;
  checked?: boolean;
  run?(): unknown;
}

/** A row of the listing, or with a member one of the packets that the row has been folded open into. */
interface Spot {
  row: number;
  member?: number;
}

interface Moment {
  frame: number;
  time: number;
}
