// Recordings that belong to no job. They outlive the worker as jobs do: the next one takes up each that has not stopped.
import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { listRecordings, readRecording, recordingFolder, writeRecording } from '../../blackbox/video/recordings.js';
import { frameLogPath } from '../../blackbox/video/frame-log.js';
import { FrameLogWriter } from '../../blackbox/video/frame-log-writer.js';
import { badInput, messageOf } from '../../domain/errors.js';
import type { Recording, RecordingCalls } from '../../domain/machine/recording.js';
import { log } from '../../host/primitives/log.js';
import { makePrivateFolder } from '../../host/primitives/files.js';
import type { Home } from '../../host/stores/home.js';
import { Serial } from '../../host/primitives/waiting.js';
import type { Machine } from '../../machines/machine.js';
import type { MachinePool } from '../../machines/pool.js';
import { Camera } from './camera.js';

/** By the machine's key. */
const cameras = new Map<string, Camera>();

/** A step of some job has ended on this machine, and is a chapter of the recording too, if there is one. */
export function markRecording(machineKey: string): void {
  cameras.get(machineKey)?.mark();
}

export function serveRecordings(home: Home, pool: MachinePool): RecordingCalls {
  const recordings = new Recordings(home, pool);
  return { record_start: (input) => recordings.start(input), record_stop: ({ id }) => recordings.stop(id) };
}

class Recordings {
  private readonly rolling = new Map<string, { camera: Camera; frameLog: FrameLogWriter; limit: NodeJS.Timeout }>();
  private readonly turns = new Serial();

  constructor(
    private readonly home: Home,
    private readonly pool: MachinePool,
  ) {
    try {
      for (const recording of this.unstopped()) this.roll(recording);
    } catch (error) {
      log('warn', 'A recording could not be taken up again.', { error: messageOf(error) });
    }
  }

  start({ limit_ms, ...request }: Parameters<RecordingCalls['record_start']>[0]): Promise<Recording> {
    return this.turns.run(async () => {
      const standing = this.unstopped().find(({ machine }) => machine.key === request.machine.key);
      if (standing?.recorder === request.recorder) return standing;
      if (standing) {
        const message = `${request.machine.name} is already being recorded, as ${standing.id}. Stop that first.`;
        throw badInput(message);
      }
      const id = newId();
      const folder = makePrivateFolder(recordingFolder(this.home, id));
      const { recorder } = this.machineOf(request).driver;
      const own = await (request.recorder === 'checkride' ? undefined : recorder)
        ?.start(join(folder, `${request.recorder}.webm`))
        .catch((error: unknown) => {
          rmSync(folder, { recursive: true, force: true });
          throw error;
        });
      const [started_at, until] = [new Date().toISOString(), new Date(Date.now() + limit_ms).toISOString()];
      // The camera rolls beside the hypervisor's recorder too, whose file may turn out broken.
      return this.roll(writeRecording(this.home, { v: 1, id, ...request, started_at, until, own }));
    });
  }

  stop(id: string): Promise<Recording> {
    return this.turns.run(async () => {
      const recording = readRecording(this.home, id);
      if (!recording) throw badInput(`There is no recording ${id}.`);
      if (recording.stopped_at) return recording;
      const { camera, frameLog, limit } = this.rolling.get(id) ?? {};
      this.rolling.delete(id);
      cameras.delete(recording.machine.key);
      clearTimeout(limit);
      camera?.mark(true);
      await camera?.stop();
      await frameLog
        ?.close()
        .catch((error: unknown) => log('warn', 'A recording failed.', { recording: id, error: messageOf(error) }));
      const stopped_at = new Date().toISOString();
      const { own } = recording;
      const stopping = own && this.machineOf(recording).driver.recorder?.stop(own);
      const problem = await stopping?.then(() => undefined, messageOf);
      return writeRecording(this.home, { ...recording, stopped_at, problem });
    });
  }

  private roll(recording: Recording): Recording {
    const { id, machine, until } = recording;
    const complain = (error: unknown): void =>
      log('warn', 'A recording failed.', { recording: id, error: messageOf(error) });
    const frameLog = new FrameLogWriter(join(recordingFolder(this.home, id), frameLogPath(machine.name)));
    const camera = new Camera(frameLog, {
      folder: this.home.machineFolder(machine.key),
      machine: () => this.pool.asLastUsed(machine, recording.environment),
      isOurs: () => Date.now() < Date.parse(until),
      onFault: complain,
    });
    const limit = setTimeout(() => void this.stop(id).catch(complain), Date.parse(until) - Date.now()).unref();
    this.rolling.set(id, { camera, frameLog, limit });
    cameras.set(machine.key, camera);
    return recording;
  }

  private unstopped(): Recording[] {
    return listRecordings(this.home).filter(({ stopped_at }) => !stopped_at);
  }

  private machineOf({ machine, environment }: Pick<Recording, 'machine' | 'environment'>): Machine {
    return this.pool.get(machine, environment);
  }
}

function newId(): string {
  const [date, time] = new Date().toISOString().replace(/[-:]/g, '').split(/[T.]/);
  return `rec-${date}-${time}-${randomBytes(4).toString('hex')}`;
}
