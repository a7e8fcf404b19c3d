"""Write files and folders that appear whole or not at all, and remove what a crash left half written."""
