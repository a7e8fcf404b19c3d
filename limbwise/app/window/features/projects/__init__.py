"""Opening projects, videos and the sample."""
