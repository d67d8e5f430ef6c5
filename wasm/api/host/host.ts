// What differs between Node and a browser. The build makes `#host` one of the two files beside this one.

export const unknownWorker =
  "this bundle does not know where the worker is; name the folder of the package's files in configure({ wasmUrl })";

export interface FileLocation {
  path: string;
  /** Makes it this file in the folder of `path`. */
  beside?: string;
}

export interface HostFile {
  readonly size: number;
  read(offset: number, destination: Uint8Array): void;
  close(): void;
}

export interface Port {
  post(message: unknown, transfer?: ArrayBuffer[]): void;
  onMessage(listener: (message: never) => void): void;
}

export interface WorkerPort extends Port {
  onFailure(listener: (reason: string) => void): void;
  /** Whether the worker keeps Node from exiting. It starts without doing so. */
  keepAlive(alive: boolean): void;
}

export interface Host {
  /** The file that a string names, or undefined for something to fetch. */
  pathOf(address: string): string | undefined;
  /** What a relative URL is resolved against. */
  baseUrl(): string | undefined;
  fileSize(location: FileLocation): number;
  openFile(location: FileLocation): HostFile;
  cores(): number;
  canShareMemory(): boolean;
  /** Makes the engine fuse pairs of vectors in all code that it compiles from now on, or returns why it cannot. */
  enableWideVectors(): string | undefined;
  /** Lets timers and messages have a turn. */
  yieldTurn(): Promise<void>;
  /** The worker script: its name, and its address in the package. */
  readonly workerName: string;
  packagedWorker(): URL;
  /** Where a file of the package is, given what a bundler made of its URL. Undefined if that cannot be known. */
  locatePackaged(name: string, bundled: () => URL): string | undefined;
  spawn(script: string | undefined): WorkerPort;
  parentPort(): Port;
}
