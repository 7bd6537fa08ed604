// What a host gives the view, and what internal/view/live sends it. view.go explains the fields.

interface Host {
  /** Where a live.Handler is served, with a slash at the end. */
  url?: string;
  headers?: Record<string, string>;
  /** The default is the system's. */
  theme?: Theme;
  /** The app that is chosen at first. */
  app?: string;
  /** Tells how an offer's manifests differ. It throws where that cannot be had. */
  diff?: (app: string, offer: { release: number; revisions: string[]; review: unknown }) => Promise<Line[]>;
  /** Takes the place of url on a static page. */
  snapshot?: View;
}

type Theme = "light" | "dark";

interface Mounted {
  setTheme(theme: Theme): void;
  unmount(): void;
}

interface View {
  version?: string;
  title: string;
  summary: string;
  user?: string;
  notices?: Notice[];
  legend: Look[];
  attention?: Step[];
  attentionLeftOut?: number;
  graph?: Graph;
  fleet?: Fleet;
  timeline?: Entry[];
}

interface Notice { text: Span[]; outdates?: boolean }
interface Span { text: string; isCommand?: boolean }
interface Look { state: string; label: string; mark: string; tone: string; count?: number }
interface Cell { id: string; state?: string; release?: number }
interface App extends Cell { label: string; caption?: string }
interface Step extends App { text?: Span[] }
interface Fact { name: string; value: string }
interface Rect { x: number; y: number; width: number; height: number }

interface Graph {
  width: number;
  height: number;
  compact?: boolean;
  boxes: Box[];
  links: Link[];
  bands?: Band[];
  criticalPath?: number[];
}

interface Box extends App, Rect { isJoin?: boolean; isOutside?: boolean; isCritical?: boolean; facts?: Fact[] }
interface Link { from: number; to: number; path: string; reason: string; isCritical?: boolean }
interface Band extends Rect { parent: string }

interface Fleet { rings: Ring[]; addOns: string[]; clusters: Cluster[]; others?: App[]; splits?: string[] }
interface Ring extends Step { summary: string; versions?: string[] }
interface Cluster { name: string; ring: string; worst: Cell; cells: (Cell[] | null)[] }

interface Entry {
  title: string;
  started: string;
  outcome: Look;
  took?: string;
  commits?: string;
  why?: string;
  bars?: Bar[];
  barsLeftOut?: number;
}

interface Bar {
  id: string;
  label: string;
  outcome: Look;
  before: number;
  waited: number;
  worked: number;
  took: string;
  note?: string;
  isCritical?: boolean;
}

interface Detail extends App {
  sentence: Span[];
  causes?: Step[];
  remedy?: Span[];
  facts?: Fact[];
  offers?: Offer[];
  retry?: Target;
  mayAct?: boolean;
  history?: Entry[];
}

interface Target { release: number; token: string }
interface Offer extends Target { label: string; revisions: string[]; isAtGate?: boolean; signatures?: number }
interface Line { depth?: number; tone?: string; text: string }
interface Review { lines: Line[]; whole?: unknown }
interface Reply { message: string }

// What only the script has.

type Tab = "Graph" | "Rings" | "Clusters" | "Timeline";

/** All that is painted. */
interface Ui {
  view?: View;
  isLive: boolean;
  /** Says why the view is not up to date. */
  lost?: string;
  tab?: Tab;
  search: string;
  /** The state that the legend picks out. */
  only?: string;
  /** Whether the whole graph is to fit, however small. */
  fits: boolean;
  /** How many clusters the table shows. */
  rows: number;
  /** The size that the graph has. */
  room: { width: number; height: number };
  choice?: Choice;
}

/** The chosen app. A new one is made for each choice, so a late answer about the last changes nothing. */
interface Choice {
  id: string;
  detail?: Detail;
  failure?: string;
  /** The offer that is on the screen. It never changes by itself while there is one. */
  release?: number;
  reading?: Reading;
  reason: string;
  isSending?: boolean;
  reply?: Reply & { isRefusal?: boolean };
}

/** The review of one offer. */
interface Reading { key: string; release: number; lines?: Line[]; diff?: Line[] }

/** The style sheet, which live.Script puts before the rest. */
declare const styles: string;
declare const syncdagView: { mount(element: HTMLElement, host: Host): Mounted };
