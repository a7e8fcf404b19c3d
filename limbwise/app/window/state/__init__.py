"""What the window knows: the open project, the selection, the frame on screen and the workers. No widgets."""
