/* A native library with state for the whole process. */
static int held;

int Java_jobs_Native_echo(void *env, void *class, int value) {
  (void)env;
  (void)class;
  held = value;
  for (volatile int spin = 0; spin < 2000; spin++) {
  }
  return held;
}
