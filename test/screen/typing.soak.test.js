// The whole matrix of the typing promise. The other lanes have time for only a part of it.
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { typesAtConsole, typesInLayout } from './contract.js';
import { qemuScreen, virtualBoxScreen } from './guests.js';

describe.each([
  ['QEMU', qemuScreen],
  ['VirtualBox', virtualBoxScreen],
])('%s', (_, open) => {
  let screen;
  beforeAll(async () => {
    screen = await open();
    screen.patience = '14m';
    await screen.fly({ wait: { text: 'vagrant@' } });
  });
  afterAll(() => screen?.close());

  typesAtConsole(() => screen, { busy: true });

  describe('with the pad', () => {
    beforeAll(() => screen.showPad());
    for (const layout of ['de', 'fr']) typesInLayout(() => screen, layout, 5000, { busy: true });
  });
});

it('runs a whole command over guestcontrol, with its own exit code', { timeout: 900_000 }, async () => {
  const screen = await virtualBoxScreen();
  try {
    const { user, password } = screen.virtualBox;
    screen.configure({ guestcontrol: { user, password } });
    const steps = [{ run: 'echo once >>count; echo {{secrets.LICENCE}}; exit 200', ok: 200 }];
    const { status, job_id } = await screen.project.fly({ machine: 'vm', steps });
    expect(status).toBe('SUCCESS');
    expect(screen.project.output(job_id, '1-1')).toBe('[secret LICENCE]\n');
    expect(await screen.inside('cat count')).toBe('once');
  } finally {
    await screen.close();
  }
});
