"""What the sources claim, the rule that gives each claim a verdict, and the errata.
A new claim is one function in `sources.py`."""
