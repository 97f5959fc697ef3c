import type { ConnectionOptions } from '@temporalio/client';
import { LOOPBACK } from '../host/primitives/ports.js';

export interface TemporalTarget {
  options: Pick<ConnectionOptions, 'address' | 'tls' | 'metadata'> & { apiKey?: string };
  namespace: string;
}

const EMBEDDED_NAMESPACE = 'default';

/** Temporal's own variables, which switch from the embedded server to a cluster or Temporal Cloud. */
export function usesCluster(variables: NodeJS.ProcessEnv): boolean {
  return Boolean(variables.TEMPORAL_ADDRESS || variables.TEMPORAL_PROFILE || variables.TEMPORAL_CONFIG_FILE);
}

export async function clusterTarget(variables: NodeJS.ProcessEnv): Promise<TemporalTarget> {
  const { loadClientConnectConfig } = await import('@temporalio/envconfig');
  const overrideEnvVars = Object.fromEntries(
    Object.entries(variables).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
  const { connectionOptions, namespace } = loadClientConnectConfig({ overrideEnvVars });
  return { options: connectionOptions, namespace: namespace ?? 'default' };
}

export function embeddedTarget(port: number): TemporalTarget {
  return { options: { address: `${LOOPBACK}:${port}` }, namespace: EMBEDDED_NAMESPACE };
}
