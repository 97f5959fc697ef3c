// Usage: node bare-connection.js ADDRESS. The least that a program does to reach Temporal.
import { Connection } from '@temporalio/client';

await Connection.connect({ address: process.argv[2] });
process.exit();
