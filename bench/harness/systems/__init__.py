"""Real systems from Maven, each run by the scripts in its directory under `bench/systems`."""
