"""mpiBench: MPI collectives."""
