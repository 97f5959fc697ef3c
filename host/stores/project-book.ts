// The projects that have used this home. The engine has no working folder, so this is how the dashboard finds theirs.
import { listStems, readIfPresent, readJson, replaceFile } from '../primitives/files.js';
import type { Home } from './home.js';
import { SecretStore } from './secret-store.js';

export interface KnownProject {
  v: 1;
  project: string;
  cwd: string;
  config?: string;
  /** When a person last ran `up` or `dashboard` there; 0 if none has. */
  opened_at: number;
}

export class ProjectBook {
  constructor(private readonly home: Home) {}

  /** The one that was opened last comes first. */
  all(): KnownProject[] {
    return listStems(this.home.path('projects'), '.json')
      .flatMap((project) => this.get(project) ?? [])
      .sort((a, b) => b.opened_at - a.opened_at);
  }

  get(project: string): KnownProject | undefined {
    return readJson(this.home.path('projects', `${project}.json`));
  }

  put(known: KnownProject, variables: NodeJS.ProcessEnv): void {
    this.secretsOf(known.project).set('environment', JSON.stringify(variables));
    replaceFile(this.home.path('projects', `${known.project}.json`), JSON.stringify(known));
  }

  /** The job that was last started in a project. */
  lastJob(project: string): string | undefined {
    return readIfPresent(this.home.path('projects', `${project}.last`))?.toString();
  }

  lastJobs(): string[] {
    return listStems(this.home.path('projects'), '.last').flatMap((project) => this.lastJob(project) ?? []);
  }

  noteJob(project: string, job: string): void {
    replaceFile(this.home.path('projects', `${project}.last`), job, { sync: false });
  }

  variablesOf(project: string): NodeJS.ProcessEnv | undefined {
    const stored = this.secretsOf(project).get('environment');
    return stored === undefined ? undefined : (JSON.parse(stored) as NodeJS.ProcessEnv);
  }

  private secretsOf(project: string): SecretStore {
    return SecretStore.ofOwner(this.home, `project-${project}`);
  }
}
