"""`kkota serve`: moves over HTTP."""
