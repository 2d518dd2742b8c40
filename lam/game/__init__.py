"""One layer's abstention game: its closed forms, its loss,
and the linear program that checks them."""
