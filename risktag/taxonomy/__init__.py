"""The categories that incidents are sorted into."""

from risktag.taxonomy.tree import NO_INCIDENT, PATH_SEPARATOR, Category, Taxonomy

__all__ = ["NO_INCIDENT", "PATH_SEPARATOR", "Category", "Taxonomy"]
