# Compiles our own programs, and gives every payload its C library.
channels:
  - conda-forge
dependencies:
  - gcc_impl_PLATFORM 16.*
  - sysroot_PLATFORM 2.34.*
