"""The cache, and bringing units into it:
in this process, in a pool of workers, or on Slurm."""
