// A benchmark is a file bench/NAME.bench.js whose default export returns rows made here.

export function percentile(samples, fraction) {
  return samples.toSorted((a, b) => a - b)[Math.ceil(samples.length * fraction) - 1];
}

export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Compares two sets of times in milliseconds by their medians. The goal is `atMost` or `fasterBy`, or none. */
export function ratioRow(measure, ours, baseline, { atMost, fasterBy } = {}) {
  const ratio = percentile(ours, 0.5) / percentile(baseline, 0.5);
  const row = { measure, ours: spread(ours), baseline: spread(baseline) };
  if (fasterBy)
    return {
      ...row,
      result: `${(1 / ratio).toFixed(2)}× faster`,
      goal: `≥ ${fasterBy}×`,
      holds: 1 / ratio >= fasterBy,
    };
  return { ...row, result: `${ratio.toFixed(2)}×`, ...(atMost && { goal: `≤ ${atMost}×`, holds: ratio <= atMost }) };
}

/** One figure against a ceiling. */
export function limitRow(measure, value, limit, unit) {
  return { measure, result: `${Math.round(value)} ${unit}`, goal: `< ${limit} ${unit}`, holds: value < limit };
}

export function formatRows(rows) {
  const verdict = ({ goal, holds }) => (goal ? `${goal}${holds ? '' : ' MISSED'}` : '');
  const lines = rows.map((row) => [row.measure, row.ours ?? '', row.baseline ?? '', row.result, verdict(row)]);
  const headings = ['Measure', 'Checkride, p50 / p95 ms', 'Baseline, p50 / p95 ms', 'Result', 'Goal'];
  return [headings, headings.map(() => '---'), ...lines].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function spread(samples) {
  return [0.5, 0.95]
    .map((fraction) => percentile(samples, fraction))
    .map((ms) => ms.toFixed(ms < 100 ? 1 : 0))
    .join(' / ');
}
