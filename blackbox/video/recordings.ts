// The folders of recordings that belong to no job. Each is laid out like a black box's video.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { RECORDING_ID, type Recording } from '../../domain/machine/recording.js';
import { listIfPresent, readJson, replaceFile } from '../../host/primitives/files.js';
import type { Home } from '../../host/stores/home.js';
import { readEvents, streamFile } from '../events.js';
import { readSpec } from '../spec.js';
import { spansOf, type StepSpan } from './steps.js';
import type { VideoSource } from './video.js';

export const recordingFolder = (home: Home, id: string): string => home.path('recordings', id);

export function writeRecording(home: Home, recording: Recording): Recording {
  replaceFile(join(recordingFolder(home, recording.id), 'recording.json'), JSON.stringify(recording));
  return recording;
}

export function readRecording(home: Home, id: string): Recording | undefined {
  return RECORDING_ID.test(id) ? readJson<Recording>(join(recordingFolder(home, id), 'recording.json')) : undefined;
}

/** Newest first. */
export function listRecordings(home: Home): Recording[] {
  return listIfPresent(home.path('recordings'))
    .flatMap((id) => readRecording(home, id) ?? [])
    .sort((a, b) => b.started_at.localeCompare(a.started_at));
}

export function videoSourceOf(home: Home, recording: Recording): VideoSource {
  const { id, machine, environment } = recording;
  const steps = stepsDuring(home, recording);
  return { folder: recordingFolder(home, id), machine: machine.name, title: machine.name, steps, environment };
}

/** What jobs and direct calls did on the machine meanwhile, numbered from 1. */
function stepsDuring(home: Home, { machine, started_at, stopped_at }: Recording): StepSpan[] {
  const [from, to] = [Date.parse(started_at), stopped_at ? Date.parse(stopped_at) : Infinity];
  const spans = listIfPresent(home.path('jobs')).flatMap((job) => {
    const folder = home.jobFolder(job);
    const written = statSync(streamFile(folder, home.hostId), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const machines = written >= from ? (readSpec(folder)?.site.machines ?? {}) : {};
    const names = Object.values(machines).flatMap(({ name, key }) => (key === machine.key ? name : []));
    return names.length === 0 ? [] : spansOf(readEvents(folder)).filter((span) => names.includes(span.machine ?? ''));
  });
  return spans
    .filter(({ start }) => start >= from && start <= to)
    .sort((a, b) => a.start - b.start)
    .map((span, index, all) => {
      const settled = span.settled && Math.min(span.settled, all[index + 1]?.start ?? Infinity);
      return { ...span, path: String(index + 1), settled };
    });
}
