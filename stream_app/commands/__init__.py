"""The online commands, one a module. Each imports what it needs only when it runs."""
