"""From a text to its terms: markup, words and term look-up."""
