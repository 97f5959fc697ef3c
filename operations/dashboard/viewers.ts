// From a page's token to the sessions in which its calls run.
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import type { Viewer } from '../../domain/dashboard/views.js';
import { EngineRecords } from '../../host/stores/engine-records.js';
import type { Home } from '../../host/stores/home.js';
import { ProjectBook, type KnownProject } from '../../host/stores/project-book.js';
import { authenticate, sessionOfToken } from '../access/bearer.js';
import { restoredVariables } from '../schedules/prepare.js';
import { SessionCache } from '../session-cache.js';
import { Session } from '../session.js';

export interface Admitted {
  viewer: Viewer;
  /** By default in the project that was opened last. A project's token stands in its own, whatever it asks for. */
  sessionIn(project?: string): Session;
}

const FACE = 'dashboard';

export class Viewers {
  private readonly book: ProjectBook;
  private readonly sessions = new SessionCache();

  constructor(private readonly home: Home) {
    this.book = new ProjectBook(home);
  }

  /** Throws `AccessDenied` unless the token is the home's own, or a project's that still holds. */
  admit(token: string | undefined): Admitted {
    return new EngineRecords(this.home).isOwnToken(token) ? this.owner() : this.bearer(token);
  }

  private owner(): Admitted {
    const known = this.book.all().filter(({ config, cwd }) => existsSync(config ?? cwd));
    const projects = known.map(({ project, cwd }) => ({ project, name: nameOf(project, cwd) }));
    return {
      viewer: { actor: FACE, may_write: true, projects },
      sessionIn: (wanted) => {
        const place = known.find(({ project }) => project === wanted) ?? known[0];
        const { cwd = this.home.root, config } = place ?? {};
        return this.sessions.get(
          JSON.stringify([place]),
          () => new Session({ audience: 'person', actor: FACE, cwd, config, variables: this.variablesOf(place) }),
        );
      },
    };
  }

  private bearer(token: string | undefined): Admitted {
    const { id, name, project, access } = authenticate(this.home, token);
    const place = this.book.get(project);
    const projects = [{ project, name: nameOf(project, place?.cwd) }];
    return {
      viewer: { actor: `${FACE}:${name}`, may_write: access === 'write', projects },
      sessionIn: () =>
        this.sessions.get(JSON.stringify([place, id]), () =>
          sessionOfToken(token, { face: FACE, variables: this.variablesOf(place) }),
        ),
    };
  }

  private variablesOf(place: KnownProject | undefined): NodeJS.ProcessEnv {
    const kept = place && this.book.variablesOf(place.project);
    return kept ? restoredVariables(this.home, kept) : { ...process.env, CHECKRIDE_CONFIG: undefined };
  }
}

/** A project that its settings do not name is called after its folder, and a hash. */
function nameOf(project: string, folder = ''): string {
  return /-[\da-f]{8}$/.test(project) ? basename(folder) || project : project;
}
