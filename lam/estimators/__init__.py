"""scikit-learn's interface to the methods,
and labels as people hold them."""
