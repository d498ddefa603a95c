"""CSV and Excel as people save them."""
