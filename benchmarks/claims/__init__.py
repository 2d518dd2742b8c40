"""What the sources claim, the rule that gives each claim a verdict, and the errata.
A new claim is one function in its source's file, under `sources/`."""
