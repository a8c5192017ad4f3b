package howdah;

/**
 * A loser tree: tells which of several sorted sources has the least key. Of equal keys, the earlier source's wins.
 * Source {@code n} keeps its current key in slot {@code n}.
 */
final class MergeTree {
  static final int NONE = -1;
  /** A source that has won this often in a row is compared only with the runner-up, until it loses. */
  private static final int STREAK = 4;

  private final KeySlots keys;
  private final int sources;
  /** The loser of the match at each node. Node 1 is the root, and source {@code n} is the leaf {@code sources + n}. */
  private final int[] losers;
  private int winner;
  private int wins;
  private int runnerUp;

  /** Every source must have a key. */
  MergeTree(KeySlots keys, int sources) {
    this.keys = keys;
    this.sources = sources;
    losers = new int[sources];
    winner = sources == 0 ? NONE : play(1);
  }

  private int play(int node) {
    if (node >= sources) {
      return node - sources;
    }
    int left = play(2 * node);
    int right = play(2 * node + 1);
    boolean leftWins = beats(left, right);
    losers[node] = leftWins ? right : left;
    return leftWins ? left : right;
  }

  private boolean beats(int source, int other) {
    if (source == NONE || other == NONE) {
      return other == NONE;
    }
    return source < other ? keys.compare(source, other) <= 0 : keys.compare(other, source) > 0;
  }

  /** {@link #NONE} once all sources have ended. */
  int winner() {
    return winner;
  }

  /** Finds the next winner, after the last one has loaded its next key or has ended. */
  void replay(boolean hasEnded) {
    if (!hasEnded && wins >= STREAK && beats(winner, runnerUp)) {
      return;
    }
    int best = hasEnded ? NONE : winner;
    for (int node = (sources + winner) / 2; node >= 1; node /= 2) {
      if (!beats(best, losers[node])) {
        int beaten = best;
        best = losers[node];
        losers[node] = beaten;
      }
    }
    wins = best == winner ? wins + 1 : 0;
    winner = best;
    if (wins >= STREAK) {
      runnerUp = NONE;
      for (int node = (sources + winner) / 2; node >= 1; node /= 2) {
        runnerUp = beats(losers[node], runnerUp) ? losers[node] : runnerUp;
      }
    }
  }
}
