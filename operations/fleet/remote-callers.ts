// The sessions in which a host serves callers from elsewhere: in the project that it offers, under that one's rules.
import { hostFault } from '../../domain/errors.js';
import type { Caller } from '../../domain/fleet/remote-calls.js';
import type { Home } from '../../host/stores/home.js';
import { HostRecord } from '../../host/stores/host-record.js';
import { ProjectBook } from '../../host/stores/project-book.js';
import { restoredVariables } from '../schedules/prepare.js';
import { SessionCache } from '../session-cache.js';
import { Session } from '../session.js';

export class RemoteCallers {
  private readonly sessions = new SessionCache();

  constructor(private readonly home: Home) {}

  sessionOf(caller: Caller): Session {
    const { home } = this;
    const book = new ProjectBook(home);
    const { profile } = new HostRecord(home);
    const place = profile && book.get(profile.project);
    if (!place) throw hostFault('It is no longer a host. Run there: checkride worker --host NAME');
    return this.sessions.get(JSON.stringify([caller, place]), () => {
      const grant = caller.grant && ({ ...caller.grant, vouched: true } as const);
      const variables = restoredVariables(home, book.variablesOf(place.project) ?? {});
      return new Session({ ...caller, grant, cwd: place.cwd, config: place.config, variables, isRemote: true });
    });
  }
}
