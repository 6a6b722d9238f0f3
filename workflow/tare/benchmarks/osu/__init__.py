"""The OSU micro-benchmarks: MPI latency and bandwidth."""
