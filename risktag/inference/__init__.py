"""From terms to results: the compiled scorer and what surrounds it."""
