"""Views: the tables and figures that a user designs in a JSON5 file."""
