# Save as .github/workflows/checkride.yaml, in a repository that has checkride among its devDependencies.
name: checkride
on:
  push:
    branches: [main]
permissions:
  contents: read
# Each runner has an engine of its own, and two engines must not drive one machine.
concurrency: staging
jobs:
  install:
    runs-on: ubuntu-latest
    timeout-minutes: 50
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - run: npm ci && make deb
      - name: Write the key
        env:
          KEY: ${{ secrets.STAGING_SSH_KEY }}
        run: install -m 600 /dev/null id_ed25519 && printf '%s\n' "$KEY" > id_ed25519
      - name: Start the job
        id: start
        run: |
          job=$(npx checkride run smoke.yaml --detach --json | jq -er .job_id)
          echo "job=$job" >> "$GITHUB_OUTPUT"
      - name: Follow it
        env:
          JOB: ${{ steps.start.outputs.job }}
        run: npx checkride wait "$JOB" --junit results/junit.xml
      - name: Report
        if: always() && steps.start.outputs.job
        env:
          JOB: ${{ steps.start.outputs.job }}
        run: |
          npx checkride cancel "$JOB"
          npx checkride report "$JOB" --format markdown >> "$GITHUB_STEP_SUMMARY"
          npx checkride report "$JOB" --out results/report.html
      - uses: actions/upload-artifact@v4
        if: always()
        with: { name: checkride, path: results }
