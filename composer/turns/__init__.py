"""A turn: started by a request, run by a worker under a lease, and watched by whoever waits."""
