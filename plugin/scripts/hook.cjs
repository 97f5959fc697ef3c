// Runs before every tool call, so it loads nothing and starts the engine's command only when there may be something to
// say. A fault here must not stop the user's other work: it ends with code 1, which Claude Code shows and passes over.
const fs = require('node:fs');
const { join } = require('node:path');

const NEWS = /"type":"(steering|pilot\.todo|watchdog\.alarm|job\.control|job\.ended)"/;
/** What a pilot must not do before it has read its steering. */
const ACTS = /checkride__(vm_(?!list|info|screenshot)|guest_|machine_|vagrant_|podman_exec|job_finish)/;

const event = JSON.parse(fs.readFileSync(0, 'utf8'));
/** Which job each conversation flies. A subagent has a file of its own, so its steering reaches nobody else. */
const flights = join(
  process.env.CLAUDE_PLUGIN_DATA ?? join(require('node:os').homedir(), '.checkride-hook'),
  'flights',
);
const flightFile = join(flights, `${event.session_id}-${event.agent_id ?? 'main'}`.replace(/[^\w-]/g, '_'));

if (event.hook_event_name === 'PostToolUse') noteFlight();
else beforeTool();

function beforeTool() {
  const { command } = event.tool_input ?? {};
  const isRaw = /^(Bash|PowerShell)$/.test(event.tool_name) && /vboxmanage|vagrant/i.test(command);
  const objection = isRaw && ask(['command'], command)?.objection;
  const steering = hear();
  if (objection) deny([objection, steering].filter(Boolean).join('\n\n'));
  else if (steering && ACTS.test(event.tool_name))
    deny(`${steering}\n\nThis call was not run. Make it again if it is still right.`);
  else if (steering) reply({ additionalContext: steering });
}

function noteFlight() {
  const [job] = /\d{8}-\d{6}-[\da-f]{8}/.exec(event.tool_input.job_id ?? JSON.stringify(event.tool_response)) ?? [];
  if (!job) return;
  fs.mkdirSync(flights, { recursive: true });
  for (const file of fs.readdirSync(flights).map((name) => join(flights, name)))
    if (readFlight(file)?.job === job) fs.rmSync(file, { force: true });
  const steering = fetchSteering({ job, offset: 0 });
  if (steering) reply({ additionalContext: steering });
}

function hear() {
  const flight = readFlight(flightFile);
  const size = flight && fs.statSync(flight.events, { throwIfNoEntry: false })?.size;
  if (!(size > flight?.offset)) return undefined;
  const fresh = Buffer.alloc(size - flight.offset);
  fs.readSync(fs.openSync(flight.events, 'r'), fresh, 0, fresh.length, flight.offset);
  const moved = { ...flight, offset: flight.offset + fresh.lastIndexOf('\n') + 1 };
  return NEWS.test(fresh.toString()) ? fetchSteering(moved) : fs.writeFileSync(flightFile, JSON.stringify(moved));
}

function fetchSteering({ job, pilot, offset }) {
  const answer = ask(['steering', job, ...(pilot ? ['--pilot', pilot] : [])]);
  if (!answer?.flying) return fs.rmSync(flightFile, { force: true });
  fs.writeFileSync(flightFile, JSON.stringify({ job, pilot: answer.pilot, events: answer.events, offset }));
  return answer.steering.map((text) => `STEERING from the operator of Checkride job ${job}: ${text}`).join('\n');
}

function readFlight(file) {
  try {
    return JSON.parse(fs.readFileSync(file, 'utf8'));
  } catch {
    return undefined;
  }
}

/** Nothing if Checkride is not installed or refuses, since then there is no job to guard or to hear from. */
function ask(args, input = '') {
  const program = require('./find-checkride.cjs')();
  if (!program) return undefined;
  const options = { input, cwd: event.cwd, encoding: 'utf8', timeout: 30_000, windowsHide: true };
  const { stdout } = require('node:child_process').spawnSync(
    process.execPath,
    [program, 'hook', ...args, '--json'],
    options,
  );
  const answer = JSON.parse(stdout);
  if (answer.error && answer.error.kind !== 'input') throw new Error(answer.error.message);
  return answer.error ? undefined : answer;
}

function deny(permissionDecisionReason) {
  reply({ permissionDecision: 'deny', permissionDecisionReason });
}

function reply(output) {
  console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: event.hook_event_name, ...output } }));
}
