"""The frame of the window, which features plug into: menus, bars, and places for panels. It knows no feature."""
