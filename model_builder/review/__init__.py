"""Chooses the incidents most worth a person's time, and writes them as a workbook to fill in."""
