"""Makes a bundle from a sandbox."""
