"""The imports and exports that people start on a page. A worker does the long ones, so the page may be closed."""
