import type { NamedFile } from 'onnxlens/inspect';

async function filesIn(entry: FileSystemEntry): Promise<NamedFile[]> {
  if (entry.isFile) {
    const blob = await new Promise<File>((resolve, reject) => {
      (entry as FileSystemFileEntry).file(resolve, reject);
    });
    return [{ path: entry.fullPath.slice(1), blob }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const lists: NamedFile[][] = [];
  // A folder is listed in batches, the last of them empty.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => {
      reader.readEntries(resolve, reject);
    });
    if (batch.length === 0) return lists.flat();
    lists.push((await Promise.all(batch.map(filesIn))).flat());
  }
}

/** Must be called during the drop event, after which the browser empties the list. */
export async function droppedFiles({ items }: DataTransfer): Promise<NamedFile[]> {
  const lists = Array.from(items, async (item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) return filesIn(entry);
    return file ? [{ path: file.name, blob: file }] : [];
  });
  return (await Promise.all(lists)).flat();
}
