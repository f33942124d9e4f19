"""Runs questions that come with reference SQL, through the assistant and through the same model writing SQL."""
