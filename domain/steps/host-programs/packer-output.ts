export interface Artifact {
  /** Such as `qemu.base`. */
  build: string;
  description: string;
}

const HEADING = '==> Builds finished. The artifacts of successful builds are:';

/** The list with which `packer build` ends. A description may go on over several lines. */
export function parseArtifacts(output: string): Artifact[] {
  const start = output.lastIndexOf(HEADING);
  const entries = start < 0 ? [] : output.slice(start).split(/^--> /m).slice(1);
  return entries.map((entry) => {
    const colon = entry.indexOf(': ');
    return { build: entry.slice(0, colon), description: entry.slice(colon + 2).trim() };
  });
}
