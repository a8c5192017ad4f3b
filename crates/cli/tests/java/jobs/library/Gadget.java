package org.gadgets;

import java.net.URL;

/** Somebody else's code, with state that two tasks must not use at once, and a set-up that works once in a JVM. */
public final class Gadget {
  private static String held;

  private Gadget() {}

  public static String echo(String text) {
    held = text;
    Thread.yield();
    return held;
  }

  public static void setUp() {
    URL.setURLStreamHandlerFactory(protocol -> null);
  }
}
