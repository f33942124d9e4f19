"""Clients that use the product as a careful integrator would."""
