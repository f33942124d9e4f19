"""What a room takes up, and the erasing of tables that were deleted long ago."""
