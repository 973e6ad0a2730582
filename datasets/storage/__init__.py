"""Files on disk: safe writing, HDF5 stores and the cache."""
