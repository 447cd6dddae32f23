"""Tools and targets: validating a call, decoding it, and a request's tool JSON."""
