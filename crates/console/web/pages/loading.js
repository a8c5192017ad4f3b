// Loading a part of a page again and again.

/**
 * Wraps a loader so that each call ends the one before it. Only the newest answer, or error, is shown.
 * @template T
 * @param {AbortSignal} leaving Ends them all.
 * @param {(signal: AbortSignal) => Promise<T>} load
 * @param {(answer: T) => void} show
 * @param {(error: unknown) => void} fail
 */
export function newest(leaving, load, show, fail) {
  let current = new AbortController();
  return async () => {
    current.abort();
    current = new AbortController();
    const signal = AbortSignal.any([leaving, current.signal]);
    try {
      const answer = await load(signal);
      if (!signal.aborted) show(answer);
    } catch (error) {
      if (!signal.aborted) fail(error);
    }
  };
}

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Calls `step` after each pause, until it returns false or `signal` fires. It rests while the page is hidden.
 * @param {AbortSignal} signal
 * @param {number} interval In milliseconds.
 * @param {() => Promise<boolean | void>} step
 */
export async function poll(signal, interval, step) {
  for (;;) {
    await pause(interval);
    if (signal.aborted) return;
    if (!document.hidden && (await step()) === false) return;
  }
}
