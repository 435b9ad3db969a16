"""The Faust worker: incidents and corrections in; results, deletes and dead letters out."""
