"""How the tests compile Tare's C sources."""

WARNINGS = ("-O2", "-Wall", "-Wextra", "-Werror")
CHECKED = (*WARNINGS, "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
# These programs leave their memory to the end of the process.
ENVIRONMENT = {"ASAN_OPTIONS": "detect_leaks=0", "PATH": "/usr/bin:/bin", "OMP_NUM_THREADS": "2"}
