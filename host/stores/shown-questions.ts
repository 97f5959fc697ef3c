// Which questions each caller has had in a status, so that an answer which names none can be held to one of those.
import { readJson, replaceFile, sha256 } from '../primitives/files.js';
import type { Home } from './home.js';

const KEPT = 500;

export class ShownQuestions {
  private readonly file: string;

  constructor(home: Home, actor: string) {
    this.file = home.path('shown', `${sha256(actor)}.json`);
  }

  has(question: string): boolean {
    return this.read().includes(question);
  }

  add(question: string | undefined): void {
    try {
      if (question === undefined || this.has(question)) return;
      replaceFile(this.file, JSON.stringify([...this.read(), question].slice(-KEPT)), { sync: false });
    } catch {
      // Status must answer on a full disk too. The caller then has to name the question.
    }
  }

  private read(): string[] {
    return readJson<string[]>(this.file) ?? [];
  }
}
