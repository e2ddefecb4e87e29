"""Arrays, kernels, threads and files, which know nothing of segmenting."""
