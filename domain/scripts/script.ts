/** A script is the user's own text with holes for values. A value fills its hole through an environment variable. */
export type ScriptPart = string | { variable: string };
