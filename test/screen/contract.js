// What must hold on both hypervisors. Every result is read inside the guest.
import { expect, it } from 'vitest';
import { until } from '../support/project.js';
import { mixedText, withBusyCores } from './guests.js';

/** `screen()` is a guest at its console. */
export function typesAtConsole(screen, { busy }) {
  it(`types 5,000 mixed characters exactly${busy ? ', with every core busy' : ''}`, { timeout: 900_000 }, async () => {
    const text = mixedText(5000);
    const type = () => screen().typeAtConsole(text);
    expect(await (busy ? withBusyCores(type) : type())).toBe(text);
  });
}

/** From here on `screen()` shows the pad. */
export function typesInLayout(screen, layout, length, { busy } = {}) {
  it(
    `types ${length} characters exactly on a ${layout} guest${busy ? ', with every core busy' : ''}`,
    { timeout: 900_000 },
    async () => {
      const text = mixedText(length, layout);
      await screen().useLayout(layout);
      const type = () => screen().observe(() => screen().fly({ type: text, settle: '0' }));
      expect(await (busy ? withBusyCores(type) : type())).toMatchObject({ typed: text, keysDown: 0 });
    },
  );
}

export function clicksOnThePixel(screen) {
  it('clicks on the pixel, through crop and scale, and in the corners', async () => {
    const region = { x: 600, y: 300, width: 200, height: 100 };
    const zoomed = await screen().call('vm_screenshot', { region, zoom: 4 });
    const halved = await screen().call('vm_screenshot', { max_width: 512 });
    const nested = await screen().call('vm_screenshot', { frame_id: halved.frame_id, region: [400, 300, 50, 50] });
    expect([zoomed, halved, nested].map(({ width }) => width)).toEqual([800, 512, 100]);
    const clicks = [
      { x: 43, y: 87, frame_id: zoomed.frame_id },
      { x: 350, y: 250, frame_id: halved.frame_id },
      { x: 7, y: 9, frame_id: nested.frame_id },
      { x: 0, y: 0 },
      { x: 1023, y: 767 },
    ];
    const { events } = await screen().observe(() => screen().fly({ input: clicks.map((click) => ({ click })) }));
    expect(events.filter((event) => event.startsWith('press'))).toEqual(
      ['610 321', '701 501', '807 609', '0 0', '1023 767'].map((place) => `press 1 ${place} 0`),
    );
  });

  it('has three buttons, a drag and a wheel', async () => {
    const input = [
      { click: { x: 500, y: 500, button: 'right' } },
      { click: { x: 520, y: 500, button: 'middle' } },
      { drag: { from: { x: 540, y: 500 }, to: { x: 700, y: 600 } } },
      { scroll: { direction: 'down', amount: 2 } },
      { scroll: { direction: 'up', amount: 1 } },
    ];
    const { events, keysDown } = await screen().observe(() => screen().fly({ input }));
    expect(events.filter((event) => !/^release [2-5]/.test(event))).toEqual([
      ...['press 3 500 500 0', 'press 2 520 500 0', 'press 1 540 500 0', 'release 1 700 600'],
      ...['press 5 700 600 0', 'press 5 700 600 0', 'press 4 700 600 0'],
    ]);
    expect(keysDown).toBe(0);
  });
}

export function survivesAKill(screen) {
  it('types nothing twice and leaves no key down when the worker is killed mid-typing', async () => {
    const { project } = screen();
    const text = Array.from({ length: 2000 }, (_, count) => `WORD${'ABCDEFGHIJ'[count % 10]}`).join('');
    await screen().useLayout('us');
    const { worker } = await project.up();
    let status;
    const { typed, keysDown } = await screen().observe(async () => {
      // Shift is held across the whole text, so it is down at the moment of the kill.
      const input = [{ key_down: 'shift' }, { type: text.toLowerCase() }];
      const job = await project.start({ machine: 'vm', steps: [{ input }, { type: 'never' }] });
      await until('the first keys', async () => (await screen().inside('cat /tmp/typed')).length > 20);
      process.kill(worker, 'SIGKILL');
      status = await project.settled(job);
      await project.call('job_control', { job_id: job, action: 'cancel' });
      await until('the end', async () => (await project.status(job)).status === 'CANCELLED');
    });
    expect(status).toMatchObject({ status: 'BLOCKED', blocked_by: expect.stringContaining('It was not sent again') });
    expect(project.events(status.job_id, 'frame')).toHaveLength(1);
    expect(typed.length).toBeLessThan(text.length);
    expect(typed).toBe(text.slice(0, typed.length));
    expect(keysDown).toBe(0);
  });
}
