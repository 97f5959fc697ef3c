// From what a person typed, and the AWS variables of their shell, to a replica.
import { z } from 'zod';
import type { S3Login } from '../../blackbox/replica/s3-store.js';
import type { Target } from '../../blackbox/replica/target.js';
import { badInput } from '../../domain/errors.js';
import { text } from '../../domain/schema/fields.js';
import { clip } from '../../domain/text/format.js';
import { holds } from '../../host/primitives/allowed-paths.js';
import { resolvePath } from '../../host/primitives/local-file.js';
import type { Session } from '../session.js';

export const placeFields = {
  endpoint: z
    .url({ protocol: /^https?$/, error: 'is not an address. Write it like https://s3.example.net.' })
    .refine((url) => !url.includes('@'), 'holds a login. Give that in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.')
    .optional(),
  region: text.optional(),
};

export interface Replica {
  target: Target;
  login?: S3Login;
}

export function replicaAt(
  typed: string,
  options: { endpoint?: string; region?: string },
  { variables, cwd, home }: Session,
): Replica {
  if (!typed.includes('://')) {
    if (options.endpoint ?? options.region)
      throw badInput('--endpoint and --region go only with a bucket. Write it like s3://BUCKET.');
    const folder = resolvePath(typed, cwd);
    if (holds(home.root, folder)) throw badInput(`${folder} is inside the home itself. Name a folder on another disk.`);
    return { target: { name: folder, folder } };
  }
  const [, bucket, path = ''] = /^s3:\/\/([\w.-]{3,63})(\/\S{0,500})?$/i.exec(typed) ?? [];
  if (!bucket || path.split('/').some((part) => /^\.+$/.test(part)))
    throw badInput(`"${clip(typed, 100)}" is no replica. Write s3://BUCKET/PREFIX, or a folder.`);
  const prefix = path
    .split('/')
    .map((part) => part && `${part}/`)
    .join('');
  const endpoint = options.endpoint || variables.AWS_ENDPOINT_URL_S3 || variables.AWS_ENDPOINT_URL || undefined;
  const login = loginIn(variables);
  const profile = (!login && variables.AWS_PROFILE) || undefined;
  // Other stores seldom have regions, but a signature needs one.
  const region = options.region || variables.AWS_REGION || variables.AWS_DEFAULT_REGION || (endpoint && 'us-east-1');
  return { target: { name: `s3://${bucket}/${prefix}`, s3: { bucket, prefix, endpoint, region, profile } }, login };
}

function loginIn(variables: NodeJS.ProcessEnv): S3Login | undefined {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_SESSION_TOKEN } = variables;
  if (accessKeyId && secretAccessKey)
    return { accessKeyId, secretAccessKey, sessionToken: AWS_SESSION_TOKEN || undefined };
  if (!accessKeyId && !secretAccessKey) return undefined;
  throw badInput('Only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set. Set both.');
}
