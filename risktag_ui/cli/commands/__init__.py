"""One command a module, named as its function is. Each imports its libraries only when it runs."""
