"""Takes the authors out of a bundle, and looks for what is left of them."""
