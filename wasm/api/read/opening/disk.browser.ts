// A browser has no disk and no environment. The build for Node takes disk.node.ts in place of this file.
import type { LoadOptions } from 'onnxlens';
import type { Store } from './store.ts';

export interface Disk {
  kindOf(path: string): 'file' | 'folder' | undefined;
  read(path: string): Promise<Blob>;
  pathOf(fileUrl: string): string;
  store(folder: string): Store;
  /** The folder, and the name within it. */
  split(path: string): [string, string];
  /** The path of a copy of a download. `key` is a hash of its contents. */
  keep(key: string, bytes: number, download: () => Promise<Response>, options: LoadOptions): Promise<string>;
  environment: Partial<Record<string, string>>;
}

export const disk = undefined as Disk | undefined;
