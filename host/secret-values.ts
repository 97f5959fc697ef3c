import { CheckrideError } from '../domain/errors.js';
import type { JobSpec } from '../domain/job.js';
import { Masker } from '../domain/masker.js';
import type { Home } from './home.js';
import { CALLER_ENVIRONMENT, readSecretFile, SecretStore } from './secret-store.js';

/** Resolves a job's secrets at the moment of use, and masks every value that it has seen. */
export class SecretValues {
  masker = new Masker([]);
  private readonly namesByValue = new Map<string, string>();

  constructor(
    private readonly home: Home,
    private readonly spec: JobSpec,
  ) {
    for (const name of Object.keys(spec.site.secrets)) {
      try {
        this.reveal(name);
      } catch {
        // All of the project's secrets are masked, used or not. One that is missing fails only the step that needs it.
      }
    }
  }

  reveal(name: string): string {
    const source = this.spec.site.secrets[name];
    const store = source?.from === 'handoff' ? this.handoff : SecretStore.ofProject(this.home, this.spec.project);
    const value = source?.from === 'file' ? readSecretFile(name, source.path) : source && store.get(name);
    if (value === undefined)
      throw new CheckrideError('input', `The secret ${name} is gone. Set it with: checkride secret set ${name}`);
    return source?.from === 'handoff' && !source.mask ? value : this.masked(name, value);
  }

  /** A key that was stored after the job began replaces the caller's, so that a job with a bad key can be resumed. */
  apiKey(name: string): string {
    const isCallers = this.spec.site.secrets[name]?.from === 'handoff';
    const stored = isCallers ? SecretStore.ofProject(this.home, this.spec.project).get(name) : undefined;
    return (stored === undefined ? this.reveal(name) : this.masked(name, stored)).trim();
  }

  private masked(name: string, value: string): string {
    if (!this.namesByValue.has(value)) {
      this.namesByValue.set(value, name);
      this.masker = new Masker([...this.namesByValue].map(([known, label]) => [label, known]));
    }
    return value;
  }

  /** Host commands run as they would in the caller's shell. Its variables may hold secrets, so they are handed off too. */
  get callerEnvironment(): NodeJS.ProcessEnv {
    const stored = this.handoff.get(CALLER_ENVIRONMENT);
    return stored === undefined ? process.env : (JSON.parse(stored) as NodeJS.ProcessEnv);
  }

  get handoff(): SecretStore {
    return SecretStore.ofJob(this.home, this.spec.root);
  }
}
