"""Help with correcting: going to doubtful frames, and spreading a correction to the frames near it."""
