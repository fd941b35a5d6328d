"""The stand-in bodies and the sample character."""
