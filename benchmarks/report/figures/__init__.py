"""What the notebooks share: the style, intervals and legends, boxes and trees, and saving."""
