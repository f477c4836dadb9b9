import { accessSync, constants, existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';

/** A reader sees the old content or the new, never a part. A file that exists keeps its mode, owner and links. */
export function replaceFile(file: string, content: string | Uint8Array, modeIfNew?: number): void {
  const exists = existsSync(file);
  // The rename that ends an atomic write would go past a read-only file.
  if (exists) accessSync(file, constants.W_OK);
  else mkdirSync(dirname(file), { recursive: true });
  writeFileAtomic.sync(file, Buffer.from(content), exists ? {} : { mode: modeIfNew });
}
