"""Where the incidents on the pages come from, and where answers go: a file, or the live stream."""
