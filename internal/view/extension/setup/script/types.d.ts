// What the extension uses of Argo CD's UI and API, and of the controller's review.

interface Application {
  metadata: { name: string; namespace: string };
  spec: { project?: string; sources?: unknown[]; sourceHydrator?: unknown };
  status?: {
    conditions?: { type: string; message: string }[];
    sync?: { revision?: string; revisions?: string[] };
  };
}

/** Each state is a manifest in JSON, or "null". */
interface ManagedResource {
  hook?: boolean;
  normalizedLiveState?: string;
  predictedLiveState?: string;
}

interface Comparison {
  deployed: string[];
  target: string[];
  /** Says what it leaves out. */
  caveat: string;
}

interface Change {
  app: string;
  released?: string[];
  revisions?: string[];
  isNewest?: boolean;
}

interface WholeReview {
  app: string;
  commits?: { revision: string }[];
  changes?: Change[];
}

type Component<Props> = (props: Props) => unknown;

interface Window {
  React: {
    createElement(type: string, props: object | null, ...children: unknown[]): unknown;
    createElement<Props>(type: Component<Props>, props: Props & { key?: string }): unknown;
    useEffect(effect: () => (() => void) | undefined, dependencies: unknown[]): void;
    useRef<T>(first: T): { current: T };
    useState<T>(first: T): [T, (next: T) => void];
  };
  extensionsAPI: {
    registerStatusPanelExtension(
      item: Component<{ application: Application; openFlyout: () => void }>,
      title: string,
      id: string,
      flyout: Component<{ application: Application }>,
    ): void;
  };
}
