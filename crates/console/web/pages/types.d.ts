// The API's objects, as `openapi.yaml` describes them.

export type State = "QUEUED" | "PREP" | "RUNNING" | "SUCCEEDED" | "FAILED" | "KILLED";
export type Place = "local" | "cluster";

export interface Info {
  version: string;
  user: string;
  host: string;
  configuration: string;
  roots: string[];
  directory: string;
  hdfs: string | null;
  place: Place;
  examples: { name: string; usage: string; about: string }[];
  upload_limit: number;
}

export type Program =
  | { kind: "example"; name: string }
  | { kind: "jar"; path: string; main?: string | null; subcommand?: string | null }
  | { kind: "streaming"; mapper: string; reducer?: string | null; combiner?: string | null }
  | { kind: "executable"; path: string }
  | { kind: "python"; path: string; interpreter?: string | null; modules?: string[] }
  | { kind: "earlier"; job: string };

export interface JobRequest {
  program: Program;
  files?: string[];
  inputs?: string[];
  output?: string | null;
  operands?: string[];
  arguments?: string;
  properties?: Record<string, string>;
  place?: Place | null;
  secrets?: string[];
}

export interface Plan {
  command: string;
  warning: string | null;
  free_output: string | null;
  secrets: string[];
  input: { files: number; bytes: number; maps: number; reasons: string[]; splits: Split[] } | null;
}

export interface Split {
  path: string;
  start: number;
  length: number;
  hosts: string[];
}

export interface Summary {
  id: string;
  name: string;
  user: string;
  state: State;
  place: Place;
  progress: number;
  started: number;
  finished: number | null;
  waited: number;
}

export interface JobList {
  total: number;
  jobs: Summary[];
  cluster_problem: string | null;
}

export interface Run extends Summary {
  command: string;
  failure: string | null;
  printed: string | null;
  jobs: Summary[];
}

export interface Attempt {
  id: string;
  state: State;
  started: number;
  finished: number | null;
  input_bytes: number;
  input_records: number;
  output_records: number;
  status: string | null;
}

export interface Job extends Summary {
  maps: number;
  reduces: number;
  map_progress: number;
  reduce_progress: number;
  inputs: string[];
  input_count: number;
  output: string | null;
  command: string | null;
  run: string | null;
  tracking_url: string | null;
  failure: string | null;
  counters: { group: string; name: string; value: number; exact: string }[];
  attempts: Attempt[];
}

export interface Log {
  name: string;
  text: string;
  cut: boolean;
  total: number;
}

export interface OutputState {
  state: "none" | "intact" | "temporary" | "replaced" | "changed" | "gone" | "outside";
  by?: string;
}

export interface MainClasses {
  manifest: string | null;
  classes: string[];
}

export interface TicketStage {
  stage: "issued" | "sending" | "sent" | "failed";
  error?: string;
}

export interface Entry {
  name: string;
  path: string | null;
  directory: boolean;
  size: number;
  modified: number;
  owner: string;
}

export interface Listing extends Entry {
  path: string;
  total: number;
  entries: Entry[];
}

export interface TextPage {
  text: string;
  offset: number;
  next: number | null;
  length: number | null;
  seekable: boolean;
  binary: boolean;
  columns?: Column[];
}

export interface Column {
  name: string;
  type: string;
}

export interface SeekStep {
  done: boolean;
  progress: number;
  length: number | null;
}

/** What a view is given. Its signal fires when the user leaves it. */
export interface Route {
  id: string;
  query: URLSearchParams;
  signal: AbortSignal;
  info: Info;
}
