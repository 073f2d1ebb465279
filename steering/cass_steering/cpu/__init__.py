"""The int8 path for x86 processors: kernels that numba compiles, and the modules that call them."""
