"""What is in the menus: each action, and when it can be used."""
