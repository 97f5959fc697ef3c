// VirtualBox's own recorder. Its switch outlives the VM's process, so it is always put back.
import { machineFault } from '../../../domain/errors.js';
import type { VideoRecorder } from '../../driver.js';
import { notRunning } from '../console-rules.js';
import type { VirtualBoxVm } from './vm.js';

// Stopping is known to hang.
const CALL = { timeoutMs: 15_000 };

export function virtualBoxRecorder(vm: VirtualBoxVm): VideoRecorder {
  const control = (verb: string, ...words: string[]): Promise<string> =>
    vm.change(['controlvm', vm.uuid, 'recording', ...words], `${verb} the recorder of`, CALL);
  const setUp = async ({ file, size }: Record<string, string | undefined>): Promise<void> => {
    if (file) await control('set up', 'filename', file);
    // The usage says WIDTHxHEIGHT, but only two words are taken.
    if (size) await control('set up', 'videores', ...size.split('x'));
  };
  const stop: VideoRecorder['stop'] = async ({ previous }) => {
    const { state, values } = await vm.settled();
    if (state !== 'running' && state !== 'paused') {
      const { file, size } = previous;
      const settings = [...(file ? ['--recording-file', file] : []), ...(size ? ['--recording-video-res', size] : [])];
      await vm.change(['modifyvm', vm.uuid, '--recording', 'off', ...settings], 'stop the recorder of', CALL);
      return;
    }
    if (values.get('recording_enabled') === 'on') {
      // It fails if the recorder has stopped by itself. Switching it off is what counts.
      await control('stop', 'stop').catch(() => undefined);
      await control('stop', 'off');
    }
    await setUp(previous);
  };
  return {
    start: (file) =>
      vm.exclusively(async () => {
        const { state, values } = await vm.settled();
        if (state !== 'running') throw notRunning(vm.context.name, state);
        if (values.get('recording_enabled') === 'on') {
          throw machineFault(
            `VirtualBox's recorder is already on for ${vm.context.name}. Use Checkride's recorder, or run: VBoxManage controlvm ${vm.uuid} recording off`,
          );
        }
        const previous = { file: values.get('rec_screen_dest_filename'), size: values.get('rec_screen_video_res_xy') };
        try {
          await setUp({ file, size: /^[1-9]\d*,\d+/.exec(values.get('VideoMode') ?? '')?.[0].replace(',', 'x') });
          // Up to 7.0, `on` starts it and `start` is ignored. Later, `on` only enables it.
          await control('start', 'on');
          await control('start', 'start');
        } catch (error) {
          await stop({ previous }).catch(() => undefined);
          throw error;
        }
        return { file: file.replace(/\.webm$/, '-screen0.webm'), previous };
      }),
    stop: (started) => vm.exclusively(() => stop(started)),
  };
}
