import { describe } from 'vitest';
import { driverContract } from './driver-contract.js';
import { contractMachine } from './qemu-machines.js';

describe('the driver contract, with QEMU reached as on Windows', () => driverContract(() => contractMachine('tcp')));
