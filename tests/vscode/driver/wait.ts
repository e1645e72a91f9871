import { setTimeout } from "node:timers/promises";

/** How long any one thing may take. Only a failing test waits this long, so it can suit a busy machine. */
export const PATIENCE_MS = 60_000;

const POLL_MS = 50;

/** Repeats `attempt` until it does not throw. When patience runs out, its last error is the failure. */
export async function eventually<T>(attempt: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
      await setTimeout(POLL_MS);
    }
  }
}
