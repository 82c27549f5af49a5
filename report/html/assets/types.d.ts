// The data of a report, as page.go writes it.

interface ReportData {
  command: string;
  verdict?: string;
  title: string;
  summary: string;
  tiles: { value: string; label: string; tone?: string; section: string }[];
  rules: Rule[];
  findings: Finding[];
  traces: Trace[];
  missing: string[];
  tests: Test[];
  totals?: { title: string; notes?: string[]; tables?: Table[]; histograms?: Histogram[] };
  lines: number[][];
  words: string[];
  leftOut: string[];
}

interface Rule {
  id: string;
  doc?: string;
  severity: string;
  spec?: string;
  why?: string;
  causes?: string[];
  next?: string;
  source?: string;
  exercised: number;
  findings: number;
  unknown: number;
  pending: number;
  failed?: boolean;
  unmet?: number;
  waived?: string;
  reasons?: string[];
}

interface Finding {
  id: string;
  rule: number;
  trace: number;
  frame: number;
  file?: string;
  fileFrame?: number;
  time: string;
  at: number;
  message: string;
  severity: string;
  waiver?: string;
  subject?: string;
  values?: [string, string][];
  related?: number[];
  baseline?: string;
  ladder?: Ladder;
}

interface Trace {
  number: number;
  path: string;
  verdict?: string;
  frames: number;
  findings: number;
  fixed?: number;
  broken?: string[];
  warnings?: string[];
  notes?: string[];
  lead?: string[];
  plots?: Plot[];
  histograms?: Histogram[];
  tables?: Table[];
  slowest?: Slowest[];
  opening?: Ladder;
  shown?: Record<number, Frame & { tree?: number[]; start?: number }>;
}

interface Slowest {
  kind: string;
  label: string;
  latency: string;
  name: string;
  first: number;
  last: number;
  ladder?: Ladder;
}

interface Test {
  name: string;
  place: string;
  status: string;
  message?: string;
  expected?: string;
  actual?: string;
  backtrace?: string;
  calls?: { summary: string; details?: string[] }[];
  output?: string;
}
