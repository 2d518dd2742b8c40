"""The image networks below the last layer: trunks,
their pretrained weights, and augmentation."""
