import { Client, Connection } from '@temporalio/client';
import { Home } from '../../dist/host/stores/home.js';
import { dataConverterFor } from '../../dist/temporal/codec.js';

/** A client of the project's server. Without `keys` it is any other local user's. */
export async function withTemporal(project, { keys = false }, work) {
  const connection = await Connection.connect({ address: (await project.json(['up'])).temporal.address });
  try {
    return await work(
      new Client({ connection, ...(keys && { dataConverter: dataConverterFor(new Home(project.home).keyring) }) }),
    );
  } finally {
    await connection.close();
  }
}

/** Every payload anywhere in a history. */
export function payloadsIn(value) {
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return [];
  return value.metadata?.encoding ? [value] : Object.values(value).flatMap(payloadsIn);
}
