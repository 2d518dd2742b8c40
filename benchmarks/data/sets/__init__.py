"""One file per published data set. A subclass of `Reader` here is found with no other edit."""
