"""Each target's tool JSON, as a request to the provider holds it."""
