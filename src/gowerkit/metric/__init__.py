"""`Gower`: its definition, fitting, weights, encoding, explanation and JSON."""
