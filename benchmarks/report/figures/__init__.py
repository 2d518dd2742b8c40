"""What the notebooks call: one function a figure, from an empty figure and its results."""
