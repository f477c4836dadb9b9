/** For the `catch` of an optional package's import. */
export function missingPeer(name: string, purpose: string): (cause: unknown) => never {
  return (cause) => {
    throw new Error(`${purpose} needs the package ${name}. Run "npm install ${name}".`, { cause });
  };
}
