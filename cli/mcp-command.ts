import type { Command } from 'commander';
import { badInput } from '../domain/errors.js';
import type { Listener } from '../mcp/http.js';
import type { Offer } from '../mcp/offer.js';
import { Invocation } from './invocation.js';
import { collect, toolsetsOption } from './options.js';

export function addMcpCommand(program: Command): void {
  program
    .command('mcp')
    .description('Serve MCP on standard input and output, or over HTTP.')
    .addOption(toolsetsOption())
    .option('--read-only', 'offer only the tools that change nothing')
    .option('--machine <name>', 'let its callers use only this machine')
    .option('--http <[host:]port>', 'serve Streamable HTTP at /mcp, to callers with a token')
    .option('--allow-host <name>', 'with --http: a name by which clients reach it; may be repeated', collect)
    .option('--tls-cert <file>', 'with --http: a PEM certificate, which any address but loopback needs')
    .option('--tls-key <file>', 'with --http: its private key')
    .action(async ({ http, allowHost, tlsCert, tlsKey, ...offer }: Offer & Partial<Listener>, command: Command) => {
      const invocation = new Invocation(command, 'agent');
      if (http === undefined) {
        if (allowHost ?? tlsCert ?? tlsKey)
          throw badInput('--allow-host, --tls-cert and --tls-key go only with --http.');
        return (await import('../mcp/stdio.js')).serveStdio(invocation.call.session, offer);
      }
      const url = await (await import('../mcp/http.js')).serveHttp({ http, allowHost, tlsCert, tlsKey }, offer);
      const text = `Serving MCP at ${url}. Each caller needs a token: checkride token create NAME --write`;
      invocation.print({ value: { url }, text, standing: 'ok' });
      await new Promise(() => undefined);
    });
}
