import { Option } from 'commander';
import { DEFAULT_TOOLSETS } from '../operations/toolsets.js';

export const collect = (value: string, known: string[] = []): string[] => [...known, value];

export const toolsetsOption = (): Option =>
  new Option('--toolsets <list>', `comma-separated, or "all"; by default ${DEFAULT_TOOLSETS.join(',')}`).argParser(
    (list) => list.split(',').map((name) => name.trim()),
  );
