// One Temporal server and several homes that use it, each with an engine and a project of its own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { Connection } from '@temporalio/client';
import { Home } from '../../dist/host/stores/home.js';
import { findTemporalCli } from '../../dist/temporal/cli-program.js';
import { serverArguments } from '../../dist/temporal/embedded-server.js';
import { unusedPort } from '../support/ports.js';
import { Project, until } from '../support/project.js';

/** `desk` is a home that is no host. */
export async function startCluster() {
  const port = await unusedPort();
  const address = `127.0.0.1:${port}`;
  const desk = new Project({ project: 'acme' }, { TEMPORAL_ADDRESS: address });
  const words = [...serverArguments(join(desk.folder, 'cluster.db'), port), '--namespace', 'team'];
  const server = spawn(findTemporalCli(process.env), words, { stdio: 'ignore' });
  desk.env.TEMPORAL_NAMESPACE = 'team';
  const connection = await until('the server', () => Connection.connect({ address }).catch(() => undefined));
  const hasNamespace = () => connection.workflowService.describeNamespace({ namespace: 'team' }).catch(() => undefined);
  await until('the namespace', hasNamespace);
  void new Home(desk.home).keyring;
  const homes = [desk];
  const newHome = (settings, variables) => {
    const home = new Project(
      { project: 'acme', ...settings },
      { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: 'team', ...variables },
    );
    homes.push(home);
    return home;
  };
  return {
    ...{ desk, port, connection, newHome },
    /** `prefix` is a program that runs the host's commands elsewhere. */
    async addHost(name, settings, { options = [], variables, prefix = [] } = {}) {
      const host = Object.assign(newHome(settings, variables), { prefix });
      await host.cli(['host', 'trust', join(desk.home, 'keyring.json')], { reject: true });
      await host.cli(['worker', '--host', name, ...options], { reject: true });
      return host;
    },
    stateOf: async (name) => (await desk.json(['host', 'list'])).hosts.find((host) => host.name === name)?.state,
    async stop() {
      await Promise.all(homes.slice(1).map((home) => home.dispose()));
      await connection.close();
      server.kill('SIGKILL');
      await once(server, 'exit');
      await desk.dispose();
    },
  };
}
