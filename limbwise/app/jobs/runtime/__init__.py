"""What every job shares: the job types, model settings, and the recording of results."""
