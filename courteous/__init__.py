"""Task planning for robots that share a world which never resets."""
