"""What people do to the stream: send, correct, replay, export and forget."""
