import { afterAll, beforeAll } from 'vitest';
import { startWindowsHost } from '../../../windows-host/index.js';
import { shellContract } from '../../shell-contract.js';
import { POWERSHELL_DIALECT } from './dialect.js';
import { shellOver } from './fixture.js';

let host;

beforeAll(async () => void (host = await startWindowsHost()));
afterAll(() => host.stop());

shellContract(() => shellOver(host.endpoint), POWERSHELL_DIALECT);
