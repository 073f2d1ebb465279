"""What is particular to NVIDIA GPUs: kernels in Triton, and steps replayed as graphs."""
