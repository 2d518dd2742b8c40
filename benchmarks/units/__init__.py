"""What a unit of work is, and which units a method needs.
Units are plain data, and `execution` computes them."""
