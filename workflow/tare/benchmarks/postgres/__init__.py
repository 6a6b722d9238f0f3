"""PostgreSQL under the load of pgbench."""
