import { existsSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { spawnDaemon } from '../host/primitives/daemon.js';
import { log } from '../host/primitives/log.js';
import type { EngineRecords, ServerRecord } from '../host/stores/engine-records.js';
import { makePrivateFolder, replaceFile } from '../host/primitives/files.js';
import type { Home } from '../host/stores/home.js';
import { freePort, LOOPBACK } from '../host/primitives/ports.js';
import { identify, isAlive } from '../host/primitives/processes.js';
import { serverArguments } from '../temporal/embedded-server.js';
import { Restarts } from './restarts.js';

/** Keeps the embedded server running, on the same port where it can, so that the worker and clients just reconnect. */
export class ServerKeeper {
  private record: ServerRecord | undefined;
  private readonly restarts: Restarts;
  private readonly folder: string;
  isListening = false;

  constructor(
    home: Home,
    private readonly records: EngineRecords,
    private readonly program: string,
    private readonly onExit: () => void,
  ) {
    this.record = records.server();
    this.restarts = new Restarts('temporal', records);
    this.folder = makePrivateFolder(home.path('temporal'));
  }

  /** Returns the server if it is running. */
  async tend(): Promise<ServerRecord | undefined> {
    if (this.record && isAlive(this.record.process)) {
      if (!this.isListening && (await accepts(this.record.port))) this.noteListening();
      return this.record;
    }
    this.isListening = false;
    if (!this.restarts.isDue()) return undefined;
    const port = await freePort(this.record?.port);
    const { pid } = spawnDaemon(this.program, serverArguments(this.prepareDatabase(), port), {
      log: this.records.logFile('temporal'),
      env: process.env,
    }).on('exit', this.onExit);
    const started = pid === undefined ? undefined : identify(pid);
    if (!started) return undefined;
    this.record = { process: started, port };
    this.records.write('temporal', this.record);
    log('info', 'Started the Temporal server.', { child: pid, port });
    return this.record;
  }

  // The CLI creates its tables only when the file is absent, so a first start that was killed must not leave a file.
  private prepareDatabase(): string {
    const database = join(this.folder, 'temporal.db');
    if (!existsSync(database)) {
      replaceFile(this.records.creationMark, '');
    } else if (existsSync(this.records.creationMark)) {
      for (const file of ['', '-wal', '-shm', '-journal'].map((suffix) => database + suffix))
        rmSync(file, { force: true });
    }
    return database;
  }

  private noteListening(): void {
    rmSync(this.records.creationMark, { force: true });
    this.isListening = true;
  }
}

function accepts(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, LOOPBACK, () => resolve(Boolean(socket.destroy())));
    socket.on('error', () => resolve(false));
  });
}
