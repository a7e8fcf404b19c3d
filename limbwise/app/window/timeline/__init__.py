"""The timeline under the canvas: a ruler to scrub on, and a lane for each person."""
