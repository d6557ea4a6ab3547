// The JSON that a page holds. docs/report.schema.json describes the reports.

declare const d3: typeof import("d3-hierarchy");

type Size = number | null;
type Basis = "measured" | "predicted" | "rough";
type Measure = "bytes" | "stored_bytes" | "download_bytes" | "vm_bytes";
type Content = Node | string | false | null | undefined | Content[];

interface Row {
  name: string;
  bytes: number;
  kind?: "folder" | "file" | "library" | "model" | "overhead" | "rest";
  use?: "used" | "kept" | "unused" | "unknown" | "shared" | "core";
  inferred?: boolean;
  stored_bytes?: number;
  download_bytes?: number;
  vm_bytes?: number;
  old_bytes?: number;
  old_download_bytes?: number;
  children?: Row[];
  views?: Record<string, Row[]>;
  parent?: Row; // set by the viewer
}

interface Registration {
  first_version: number;
  last_version: number;
  provider: string | null;
  types: Record<string, string[] | null>;
}

interface OpName {
  name: string;
  domain: string;
}

interface Op extends OpName {
  status: "used" | "unused" | "unknown";
  exclusive_bytes: Size;
  shared_bytes: Size;
  needed_by: string[];
  kept_because: string | null;
  registrations: Registration[];
}

interface Forecast {
  bytes_after: number;
  download_bytes_after: Size;
  basis: Basis;
}

interface Route extends Forecast {
  command: string;
  needs_models: boolean;
  verifies: boolean;
  caution: string | null;
  optional_parts?: OptionalPart[];
}

interface Shipment {
  name: string;
  abi: string | null;
  measure: "file" | "uncompressed";
  bytes: number;
  download_bytes: Size;
}

interface OptionalPart {
  name: string;
  component: string;
  bytes: number;
  download_bytes: Size;
  runs_by_default: boolean;
}

interface Library {
  path: string;
  abi: string;
  bytes: number;
  download_bytes: Size;
  runtime: { name: string; title: string; version: string | null; complete: boolean } | null;
  ops: Op[];
  missing_ops: (OpName & { needed_by: string[]; reason: string; certain: boolean })[];
  ladder: (Forecast & { lever: string })[];
  prune: Route | null;
  rebuild: Route | null;
  pruned?: { kept_ops: OpName[]; removed_ops: OpName[]; blanked_bytes: number } | null;
  optional_parts?: OptionalPart[];
}

interface Finding {
  rule: string;
  severity: "error" | "warning" | "note";
  path: string;
  message: string;
  fix: string;
  evidence?: string[];
  snippet?: string | null;
  snippet_goes_in?: string | null;
  conditional?: boolean;
  saved_bytes?: Size;
  saved_download_bytes?: Size;
}

interface Budget {
  budget: string;
  limit_bytes: Size;
  bytes: Size;
  growth: boolean;
  passed: boolean | null;
  causes: { path: string; bytes: number; growth: boolean }[];
}

interface Device {
  abi: string | null;
  app: string | null;
  download_bytes: Size;
  download_bytes_after_prune: Size;
}

interface Action extends Forecast {
  id: string;
  title: string;
  detail: string;
  command: string | null;
  command_goes_in: string | null;
  conditional: boolean;
}

interface Report {
  dimensions?: string[];
  unpacked?: boolean;
  findings?: Finding[];
  budgets?: Budget[];
  diagnostics: { path: string; message: string }[];
}

interface AuditReport extends Report {
  overview: {
    health: "good" | "unsure" | "broken";
    headline: string;
    reason: string | null;
    not_checked: string[];
    today: Shipment | null;
    devices: Device[];
    actions: Action[];
  };
  inputs: { path: string; kind: string; bytes: number; download_bytes: Size }[];
  models: { path: string; format: string; bytes: number; ops: OpName[] }[];
  libraries: Library[];
  findings: Finding[];
}

interface Change {
  old_bytes: Size;
  new_bytes: Size;
  old_download_bytes?: Size;
  new_download_bytes?: Size;
}

interface OpChange extends OpName, Change {
  old_status: string | null;
  new_status: string | null;
}

interface DiffReport extends Report, Change {
  old: { path: string };
  new: { path: string };
  abis: (Change & { abi: string | null })[];
  renamed: { old_path: string; path: string }[];
  libraries: { path: string; old_runtime: string | null; new_runtime: string | null; ops: OpChange[] }[];
  models: { path: string; added_ops: string[]; removed_ops: string[] }[];
  findings: Finding[];
  resolved_findings: Finding[];
}

type Page = {
  title: string;
  tare_version: string;
  map: Row;
  recipe: { command: string; refusal: string; files: Record<string, string> };
} & (
  | { command: "audit"; report: AuditReport }
  | { command: "size"; report: Report }
  | { command: "diff"; report: DiffReport }
);

interface Column<Item> {
  id: string;
  title: string;
  cell: (item: Item) => Content;
  key?: (item: Item) => number | string | null; // if the table can be sorted by it
  numeric?: boolean;
}

interface View {
  id: string;
  title: string;
  count?: number;
  draw: () => Content;
}
