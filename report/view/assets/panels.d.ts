// What the server sends to the panels. The Go types of like names say what each key means.

interface Judgement {
  verdict: string;
  outcome: string;
  notes: string[];
  rules: BrokenRule[];
}

interface BrokenRule {
  id: string;
  weight: string;
  counts: number[];
  failed: boolean;
  doc: string;
  why: string;
  causes: string[] | null;
  next: string;
  spec: string;
}

interface FindingPage {
  total: number;
  from: number;
  at: number;
  findings: ListedFinding[];
}

interface ListedFinding {
  rule: string;
  weight: string;
  frame: number;
  time: string;
  message: string;
  subject: string;
  waiver: string;
  values: [string, string][];
  related: number[];
  moreRelated: number;
  file?: string;
  fileFrame?: number;
}

interface Marker {
  kind: "marker" | "trigger" | "comment" | "script";
  frame: number;
  at: number;
  time: string;
  note: string;
}

interface MarkerList {
  markers: Marker[];
  omitted: number;
}

interface Timing {
  time: string;
  frames: number;
  bytes: number;
  payload_bytes: number;
  frames_per_s: number;
  bits_per_s: number;
  payload_bits_per_s: number;
}

interface FindingCluster {
  count: number;
  weight: string;
  rule: string;
  frame: number;
  at: number;
}

interface Overview {
  from: number;
  to: number;
  interval: number;
  rates: [number, number][];
  findings: FindingCluster[];
}

interface PlotMenu {
  from: number;
  to: number;
  offers: { id: string; group: string; title: string }[];
  ofFrame: string;
}

interface Drawing {
  plots: Plot[];
  marks: { rule: string; frame: number; at: number; around: number[] }[];
  note: string;
}
