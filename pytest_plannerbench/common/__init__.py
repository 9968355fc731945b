"""What every layer needs: errors, files, stored formats, tables and git."""
