"""One call becomes features, turns and a quality record."""
