"""Commands on the stream."""
