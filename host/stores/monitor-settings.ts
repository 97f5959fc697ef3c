// Where the worker serves metrics and health. It is kept in the home, since any shell may be the one to start the engine.
import { rmSync } from 'node:fs';
import { readJson, replaceFile } from '../primitives/files.js';
import type { Home } from './home.js';
import type { Address } from '../primitives/ports.js';

export interface MonitorSetting extends Address {
  /** New with each setting, so that an answer to an earlier one is not taken for its own. */
  id: string;
}

/** What a worker made of a setting. */
export interface MonitorState {
  id: string;
  error?: string;
}

export class MonitorSettings {
  constructor(private readonly home: Home) {}

  get wanted(): MonitorSetting | undefined {
    return readJson(this.home.path('monitor.json'));
  }

  set wanted(setting: MonitorSetting | undefined) {
    if (setting) replaceFile(this.home.path('monitor.json'), JSON.stringify({ v: 1, ...setting }));
    else rmSync(this.home.path('monitor.json'), { force: true });
  }

  get state(): MonitorState | undefined {
    return readJson(this.home.path('run', 'monitor.json'));
  }

  report(state: MonitorState): void {
    replaceFile(this.home.path('run', 'monitor.json'), JSON.stringify(state), { sync: false });
  }
}
