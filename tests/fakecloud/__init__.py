"""A strict stand-in for a cloud's API, whose instances can really boot."""
