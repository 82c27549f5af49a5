// The types of the shared scripts. Those of data mirror the JSON of package web.

/** What an element may hold. Whatever is falsy is dropped, so "condition && child" works. */
type Child = Node | string | false | 0 | null | undefined | Child[];

type Listeners = { [Name in keyof HTMLElementEventMap as `on${Name}`]?: (event: HTMLElementEventMap[Name]) => void };
type Attributes = Listeners & { [name: string]: string | number | boolean | undefined | ((event: never) => void) };

/** The element that a spec such as "a.tile" makes. */
type ElementOf<Spec extends string> = Spec extends `${infer Tag}.${string}` ? ElementOf<Tag>
  : Spec extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[Spec] : HTMLElement;

type Fold = HTMLDetailsElement & { expand(): void };
type Pager = HTMLButtonElement & { showUpTo(count: number): void; reveal(index: number): void };

interface Field {
  depth: number;
  bit: number;
  bits: number;
  label: string;
  text: string;
  doc: string;
  color: string;
  folded?: boolean;
  start?: boolean;
  /** How it stands to its like in another run. */
  mark?: "differs" | "ignored";
}

/** The bytes that are kept from each end of those captured, in base64. */
interface FrameBytes {
  captured: number;
  head?: string;
  tail?: string;
  /** The start and the end of each run of bytes that had an x or a z in a dump. */
  unknown?: [number, number][];
}

interface FrameOptions<F extends Field> {
  onselect?(field: F): void;
  /** Asked for by a right click, or by the menu key, Shift+F10 or Enter. */
  onmenu?(field: F, item: HTMLElement): void;
}

interface Frame extends FrameBytes {
  time: string;
  from?: string;
  to?: string;
  back?: boolean;
  label: string[] | null;
  name?: string;
  message?: boolean;
  tone?: string;
  gap?: { text: string; lost?: boolean };
}

interface Ladder {
  of: string;
  steps: { frame: number; skipped?: number }[];
  earlier?: boolean;
  later?: boolean;
}

interface LadderOptions {
  /** The frame that is picked at first. */
  focus?: number;
  finding?: number;
  related?: number[];
  /** Gives what to show beside the ladder for the frame that is picked. */
  inspect?(frame: number): Child;
  /** Says nothing of the frames of other conversations that lie between the rungs. */
  skipOthers?: boolean;
  /** Told of each frame that the user picks. */
  onpick?(frame: number): void;
}

interface Table {
  title: string;
  columns: string[];
  rows: string[][] | null;
  frameColumn?: string;
  note?: string;
}

interface TableOptions {
  /** Draws the number of a frame, perhaps as a link. */
  frame?(n: number): Child;
  /** Chooses the rows to show. */
  keep?(row: string[]): boolean;
}

/** The column by which a table is sorted, if any. */
interface TableOrder {
  title?: string;
  descending?: boolean;
}

interface Histogram {
  name: string;
  summary: string;
  bars?: { span: string; count: number }[];
}

interface Series {
  name: string;
  tone: string;
  shape: string;
  x: number[];
  y: number[];
  frames?: number[];
}

interface Plot {
  title: string;
  unit: string;
  /** Where the values start again from 0, if they are sequence numbers. */
  wrap?: number;
  note?: string;
  series: Series[];
  focus?: number[];
}

/** In nanoseconds. */
interface TimeRange {
  min: number;
  max: number;
}

/** A finding on a plot. */
interface PlotMark {
  frame: number;
  /** Its time in nanoseconds, and in words. */
  at: number;
  time: string;
  label: string;
  href?: string;
  /** Further times that a zoom to it should show. */
  around?: number[];
}

interface PlotOptions {
  /** The widest view. */
  whole: TimeRange;
  marks?: PlotMark[];
  /** Told when the user zooms or pans. */
  onview?(min: number, max: number): void;
  /** Told of a click, or of Enter, on a point. */
  onpick?(point: { frame?: number; time: number }): void;
}

type PlotCard = HTMLElement & {
  /** Replaces what is drawn, and keeps the view. */
  update(plot: Plot, marks?: PlotMark[]): void;
  /** Sets the view, without telling onview. */
  show(min: number, max: number): void;
};
