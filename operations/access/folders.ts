// Which of the host's paths a session may name.
import { homedir } from 'node:os';
import { delimiter, dirname } from 'node:path';
import type { AllowedPaths } from '../../domain/settings/access.js';
import { holds } from '../../host/primitives/allowed-paths.js';
import { resolveLinks } from '../../host/primitives/links.js';
import { resolvePath } from '../../host/primitives/local-file.js';
import type { Session } from '../session.js';
import type { Workspace } from '../workspace.js';

/** Nothing for a person on the host, who may name any. */
export function allowedPathsOf(session: Session, { folder, file, settings }: Workspace): AllowedPaths | undefined {
  if (session.isOwner) return undefined;
  const real = (paths: (string | undefined)[], from: string): string[] =>
    paths.flatMap((path) => (path ? (resolveLinks(resolvePath(path, from)) ?? []) : []));
  // Some clients start their servers in the user's home or in the root, and nobody meant to open those.
  const isNarrow = (path: string): boolean =>
    dirname(path) !== path && !holds(path, resolveLinks(homedir()) ?? homedir());
  const folders = [
    ...real([folder, session.cwd], session.cwd).filter(isNarrow),
    ...real(settings.allowed_folders, folder),
    ...real(session.variables.CHECKRIDE_ALLOWED_FOLDERS?.split(delimiter) ?? [], session.cwd),
  ];
  const named = [
    ...Object.values(settings.secrets).map((secret) => secret.file),
    ...Object.values(settings.machines).map(({ ssh }) => ssh?.key),
  ];
  return {
    folders: [...new Set(folders)],
    withheld: [...real([file], session.cwd), ...real(named, folder)],
    home: resolveLinks(session.home.root) ?? session.home.root,
    evidence: !session.grant,
  };
}
