"""`risktag web`: pages to see, review and correct incidents, and `POST /classify`."""
