"""The parts of the runtime `vm`: what it needs of the host, its launcher and its init."""
