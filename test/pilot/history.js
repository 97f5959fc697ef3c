/** Temporal's own facts about a job's present run, such as `historyLength`. They need none of the home's keys. */
export async function describeRun(connection, workflowId) {
  const request = { namespace: 'default', execution: { workflowId } };
  return (await connection.workflowService.describeWorkflowExecution(request)).workflowExecutionInfo;
}
