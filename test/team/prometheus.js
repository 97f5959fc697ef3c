import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { ensureCondaPackages } from '../support/conda.js';
import { unusedPort } from '../support/ports.js';

export const ensurePrometheus = async (say) => join(await ensureCondaPackages(['prometheus=2.34.0'], say), 'bin');

/** A real Prometheus that scrapes `url` each second. `query` gives the first value, or nothing. */
export async function startPrometheus(project, url, rule_files) {
  const scrape_configs = [{ job_name: 'checkride', static_configs: [{ targets: [new URL(url).host] }] }];
  const global = { scrape_interval: '1s', evaluation_interval: '1s' };
  const address = `127.0.0.1:${await unusedPort()}`;
  const server = spawn(
    join(await ensurePrometheus(), 'prometheus'),
    [
      `--config.file=${project.write('prometheus.yaml', { global, scrape_configs, rule_files })}`,
      `--storage.tsdb.path=${join(project.folder, 'tsdb')}`,
      `--web.listen-address=${address}`,
    ],
    { stdio: 'ignore' },
  );
  const ended = once(server, 'exit');
  return {
    query: (query) =>
      fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`)
        .then((response) => response.json())
        .then(({ data }) => data.result[0]?.value[1])
        .catch(() => undefined),
    stop: () => (server.kill('SIGKILL'), ended),
  };
}
