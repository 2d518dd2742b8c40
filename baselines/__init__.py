"""The methods that LAM is compared with, one file to a family."""
