import type { Command } from 'commander';
import { reportTo } from '../operations/evidence/report.js';
import { fetchJob, replicate } from '../operations/evidence/replica.js';
import { pruneNow, retention } from '../operations/evidence/retention.js';
import { jobExport, jobImport } from '../operations/evidence/transfer.js';
import { jobVerify } from '../operations/evidence/verify.js';
import { Invocation } from './invocation.js';

interface LimitOptions {
  maxAge?: string;
  maxSize?: string;
  dryRun?: boolean;
  off?: boolean;
}

export function addEvidenceCommands(program: Command): void {
  program
    .command('report <job>')
    .description(reportTo.description)
    .option('--out <file>', 'where to write it; a name that ends in .md gives Markdown')
    .option('--format <format>', 'html or markdown; without --out, Markdown is printed')
    .action((job_id: string, options: object, command: Command) =>
      new Invocation(command).run(reportTo, { job_id, ...options }),
    );
  program
    .command('verify <job>')
    .description(jobVerify.description)
    .option('--head <hash>', 'the head that an earlier check or a report gave')
    .action((job_id: string, options: object, command: Command) =>
      new Invocation(command).run(jobVerify, { job_id, ...options }),
    );
  program
    .command('export <job>')
    .description(jobExport.description)
    .option('--out <file>', 'by default checkride-JOB.tar.gz')
    .action((job_id: string, options: object, command: Command) =>
      new Invocation(command).run(jobExport, { job_id, ...options }),
    );
  program
    .command('import <file>')
    .description(jobImport.description)
    .option('--max-size <size>', 'the most that it may unpack to; 2GiB by default')
    .action((file: string, { maxSize }: LimitOptions, command: Command) =>
      new Invocation(command).run(jobImport, { file, max_size: maxSize }),
    );

  const withEndpoint = (usage: string): Command =>
    program
      .command(usage)
      .option('--endpoint <url>', "the address of a store that is not Amazon's")
      .option('--region <name>', "the bucket's region");
  withEndpoint('replicate [to]')
    .description(replicate.description)
    .option('--off', 'copy no more; what is in the replica stays')
    .action((to: string | undefined, options: object, command: Command) =>
      new Invocation(command).run(replicate, { to, ...options }),
    );
  withEndpoint('fetch [job]')
    .description(fetchJob.description)
    .option('--from <replica>', "s3://BUCKET/PREFIX or a folder; by default this home's")
    .option('--out <folder>', 'write the files there and not into the home, as for a job that never ended')
    .option('--max-size <size>', 'the most that it may bring; 2GiB by default')
    .action((job_id: string | undefined, { maxSize, ...options }: LimitOptions, command: Command) =>
      new Invocation(command).run(fetchJob, { job_id, max_size: maxSize, ...options }),
    );

  const withLimits = (name: string): Command =>
    program
      .command(name)
      .option('--max-age <age>', 'remove what ended longer ago, such as 30d')
      .option('--max-size <size>', 'remove the oldest while all of it takes more, such as 20GB');
  withLimits('retention')
    .description(retention.description)
    .option('--off', 'remove nothing')
    .action(({ maxAge, maxSize, off }: LimitOptions, command: Command) =>
      new Invocation(command).run(retention, { max_age: maxAge, max_size: maxSize, off }),
    );
  withLimits('prune')
    .description(pruneNow.description)
    .option('--dry-run', 'only say what would go')
    .action(({ maxAge, maxSize, dryRun }: LimitOptions, command: Command) =>
      new Invocation(command).run(pruneNow, { max_age: maxAge, max_size: maxSize, dry_run: dryRun }),
    );
}
