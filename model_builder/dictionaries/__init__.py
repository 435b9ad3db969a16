"""Each leaf's dictionary of terms: seeding, enrichment and consolidation."""
