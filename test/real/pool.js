// An apt repository on loopback. It holds Debian's own .deb files, until a test swaps one for a broken copy.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { execa } from 'execa';

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

/** Every package in the folder, the oldest version of each first. */
export async function readPackages(folder) {
  const packages = await Promise.all(readdirSync(folder).map((name) => readPackage(join(folder, name))));
  const isOlder = async (a, b) =>
    !(await execa('dpkg', ['--compare-versions', a.version, 'lt', b.version], { reject: false })).failed;
  for (const each of packages) {
    const others = packages.filter(({ name }) => name === each.name);
    each.rank = (await Promise.all(others.map((other) => isOlder(other, each)))).filter(Boolean).length;
  }
  return packages.sort((a, b) => a.rank - b.rank);
}

async function readPackage(path) {
  const { stdout: control } = await execa('dpkg-deb', ['--field', path]);
  const [name, version] = ['Package', 'Version'].map((field) => new RegExp(`^${field}: (.*)`, 'm').exec(control)[1]);
  const bytes = readFileSync(path);
  return { name, version, control, bytes, size: bytes.length, hash: sha256(bytes), file: basename(path) };
}

export class Pool {
  #sound;
  #packages;
  #server = createServer((request, response) => {
    const body = this.#file(basename(decodeURIComponent(request.url)));
    response.writeHead(body ? 200 : 404, { 'content-length': body?.length ?? 0 }).end(body);
  });

  constructor(packages) {
    this.#sound = packages;
    this.mend();
  }

  /** Returns the port. */
  async listen() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return this.#server.address().port;
  }

  close() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  mend() {
    this.#packages = this.#sound.map((each) => ({ ...each }));
  }

  oldest(name) {
    return this.#packages.find((each) => each.name === name);
  }

  newest(name) {
    return this.#packages.findLast((each) => each.name === name);
  }

  withdraw(...unwanted) {
    this.#packages = this.#packages.filter((each) => !unwanted.includes(each));
  }

  /** Unpacks a package, runs a shell script in its tree, and publishes the result in its place. */
  async repack(original, script) {
    const cwd = mkdtempSync(join(tmpdir(), 'checkride-deb-'));
    try {
      writeFileSync(join(cwd, original.file), original.bytes);
      await execa({ cwd })`dpkg-deb --raw-extract ${original.file} tree`;
      await execa({ cwd: join(cwd, 'tree') })`sh -e -c ${script}`;
      await execa({ cwd })`dpkg-deb --root-owner-group -Zzstd -z1 --build tree ${original.file}`;
      Object.assign(original, await readPackage(join(cwd, original.file)));
    } finally {
      rmSync(cwd, { recursive: true });
    }
  }

  #file(name) {
    const entries = this.#packages.map(
      ({ control, file, size, hash }) => `${control}\nFilename: ./${file}\nSize: ${size}\nSHA256: ${hash}\n`,
    );
    const index = Buffer.from(entries.join('\n'));
    if (name === 'Packages') return index;
    // A guest's clock is that of its snapshot, and apt refuses a date that is still to come.
    const date = 'Date: Sat, 10 Jun 2023 00:00:00 UTC';
    if (name === 'Release') return Buffer.from(`${date}\nSHA256:\n ${sha256(index)} ${index.length} Packages\n`);
    return this.#packages.find(({ file }) => file === name)?.bytes;
  }
}
