"""What a run is asked for: its options, its profile,
and the code that they name, built in or a user's own."""
